package policy

import (
	"os"
	"strconv"
	"time"
)

func tuneD(n string, d time.Duration) time.Duration {
	if v, err := time.ParseDuration(os.Getenv("T_" + n)); err == nil {
		return v
	}
	return d
}

func tuneF(n string, d float64) float64 {
	if v, err := strconv.ParseFloat(os.Getenv("T_"+n), 64); err == nil {
		return v
	}
	return d
}
