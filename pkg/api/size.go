package api

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Size is an amount of memory or disk in MiB, written like 512M, 64G or 1.5T. As in Slurm, the units are binary.
type Size int

// UnmarshalText also takes a trailing B, i or iB. A number without a unit is refused, since it could mean bytes.
func (s *Size) UnmarshalText(text []byte) error {
	written := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(string(text)), "B"), "I")
	for i, unit := range []string{"M", "G", "T"} {
		digits, found := strings.CutSuffix(written, unit)
		amount, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
		if mib := math.Ldexp(amount, 10*i); found && err == nil && mib >= 0 && mib < 1<<31 {
			*s = Size(math.Ceil(mib))
			return nil
		}
	}
	return fmt.Errorf("%.40q is not a size; write it like 512M, 64G or 1.5T", text)
}

func (s Size) String() string {
	if s > 0 && s%1024 == 0 {
		return strconv.Itoa(int(s/1024)) + "G"
	}
	return strconv.Itoa(int(s)) + "M"
}

// MarshalText implements [encoding.TextMarshaler].
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }
