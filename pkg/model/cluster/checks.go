package cluster

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/allotproject/allot/pkg/api"
	"github.com/allotproject/allot/pkg/text/document"
)

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,62}$`)

// CheckName reports whether name can be that of a node, team or user, all of which appear in NATS subjects.
func CheckName(field, name string) error {
	if !namePattern.MatchString(name) {
		return document.Invalid(field, "%.70q is not a valid name; use 1 to 63 letters, digits, - and _, starting with a letter or digit", name)
	}
	return nil
}

func checkUsers(field string, users []string) error {
	for i, user := range users {
		if err := CheckName(fmt.Sprintf("%s[%d]", field, i), user); err != nil {
			return err
		}
	}
	return nil
}

// MaxDuration bounds every time limit and timeout.
const MaxDuration = api.Duration(366 * 24 * time.Hour)

func checkDuration(field string, d api.Duration) error {
	if d < 0 || d > MaxDuration {
		return document.Invalid(field, "got %s; want up to %s, or leave it out", d, MaxDuration)
	}
	return nil
}

func checkGPUs(field string, gpus int) error {
	if gpus < 0 || gpus > MaxGPUs {
		return document.Invalid(field, "got %d; want 0 to %d GPUs", gpus, MaxGPUs)
	}
	return nil
}

func checkPercent(field string, percent int) error {
	if percent < 0 || percent > 100 {
		return document.Invalid(field, "got %d; want a percentage from 1 to 100, or leave it out", percent)
	}
	return nil
}

func checkPeriod(field string, d api.Duration) error {
	if d != 0 && d.Std() < time.Second {
		return document.Invalid(field, "got %s; want at least 1s, or leave it out", d)
	}
	return checkDuration(field, d)
}

// Kinds are those of job that can be submitted.
var Kinds = []string{string(api.Training), string(api.BatchInference), string(api.Quantization), string(api.Interactive)}

// CheckKind refuses any but the [Kinds].
func CheckKind(field string, kind api.Kind) error {
	if !slices.Contains(Kinds, string(kind)) {
		return document.Invalid(field, "%s", document.Unknown("kind", string(kind), Kinds))
	}
	return nil
}
