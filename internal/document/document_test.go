package document

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/allotproject/allot/pkg/api"
)

type sample struct {
	Words []string       `json:"words"`
	Limit api.Duration   `json:"limit"`
	Sizes map[string]int `json:"sizes"`
	Items []struct {
		Count *int `json:"count"`
	} `json:"items"`
}

func (s sample) Validate() error {
	if len(s.Items) > 1 && s.Items[1].Count == nil {
		return Invalid("items[1].count", "missing")
	}
	return nil
}

func TestSpellingsOfOneDocumentAgree(t *testing.T) {
	const plain = "words: [1.10, no, 010]\nlimit: 1d12h\nsizes: {a: 2}\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	require.NoError(t, err)
	want := sample{Words: []string{"1.10", "no", "010"}, Limit: 36 * 3600e9, Sizes: map[string]int{"a": 2}}
	for _, text := range []string{
		plain, utf16, "\ufeff" + plain, "---\n" + plain + "items:\n---\n",
		"{\r\n\t\"words\": [\"1.10\", \"no\", \"010\"], \"limit\": \"36h\", \"sizes\": {\"a\": 2.0}}",
	} {
		got, err := Parse[sample]("f", []byte(text))
		require.NoError(t, err, text)
		assert.Equal(t, want, got)
	}
}

func TestErrorsSayWhereAndWhat(t *testing.T) {
	for text, want := range map[string]string{
		"limit: 1h\nword: [a]":              `f:2: unknown field "word" (did you mean "words"?)`,
		"{\n\"items\": [\n{\"n\": 1}]}":     `f:3: items[0]: unknown field "n" (choose from count)`,
		"limit: 90":                         `f:1: limit: "90" is not a duration; write it like 90s, 30m, 1h30m or 7d`,
		"limit: 1h\nlimit: 2h":              `f:2: limit: given twice; keep one`,
		"words: a b":                        `f:1: words: want a list, like ["first", "second"], got "a b"`,
		"sizes: {a: 1.5}":                   `f:1: sizes.a: want a whole number, got "1.5"`,
		"sizes: {a: 1e30}":                  `f:1: sizes.a: 1e30 is far too large`,
		"items:\n- count: 1\n- count: null": `f:3: items[1].count: missing`,
		"limit: 1h\n---\nlimit: 2h":         `f:2: holds a second document after ---; give each its own file`,
		"words: [caf\xe9]":                  `f: not UTF-8 text; save it as UTF-8`,
		" \n":                               `f: empty; want a set of fields`,
	} {
		_, err := Parse[sample]("f", []byte(text))
		assert.EqualError(t, err, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("items: &a [*a]")
	f.Add(`{"words": ["\ud83d\ude00"], "sizes": {"": null}}`)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Parse[sample]("f", []byte(text)); err != nil {
			assert.IsType(t, &Error{}, err)
		}
	})
}
