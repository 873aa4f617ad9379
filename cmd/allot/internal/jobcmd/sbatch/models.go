package sbatch

import (
	"regexp"
	"slices"
	"strings"
)

var modelWord = regexp.MustCompile(`[a-z]+|[0-9]+`)

// Models picks the GPU models that one of Slurm's types stands for. A site makes its types up, and most are words from
// the driver's name: a100 and a100_80gb for "NVIDIA A100-SXM4-80GB".
func Models(kind string, present []string) (models []string) {
	wanted := modelWord.FindAllString(strings.ToLower(kind), -1)
	for _, model := range present {
		words := modelWord.FindAllString(strings.ToLower(model), -1)
		if !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(words, word) }) {
			models = append(models, model)
		}
	}
	return models
}
