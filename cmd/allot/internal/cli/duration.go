package cli

import "github.com/allotproject/allot/pkg/api"

// Duration is a flag that takes days too.
type Duration api.Duration

// Set implements [pflag.Value].
func (d *Duration) Set(text string) error { return (*api.Duration)(d).UnmarshalText([]byte(text)) }

// Type implements [pflag.Value].
func (*Duration) Type() string { return "duration" }

func (d *Duration) String() string {
	if *d == 0 {
		return ""
	}
	return api.Duration(*d).String()
}
