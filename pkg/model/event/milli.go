package event

import (
	"strconv"

	"github.com/allotproject/allot/pkg/api"
)

// Milli is thousandths of a GPU, the unit in which quotas and bills count.
type Milli int

// Whole is one GPU.
const Whole Milli = 1000

// Wholes is so many GPUs.
func Wholes(gpus int) Milli { return Whole * Milli(gpus) }

// GPUs converts it.
func (m Milli) GPUs() float64 { return float64(m) / float64(Whole) }

func (m Milli) String() string { return strconv.FormatFloat(m.GPUs(), 'f', -1, 64) }

// Held is how much of its node's GPUs an assignment counts as.
func Held(a api.Assignment) Milli { return amount(len(a.GPUs), a.Slice) }

// Amount is how much a job counts as while it waits. A slice by memory may turn out otherwise on the GPU that it gets.
func (t *Terms) Amount() Milli { return amount(t.GPUs, t.Slice) }

func amount(gpus int, slice api.Slice) Milli {
	if slice.Milli > 0 {
		return Milli(slice.Milli)
	}
	return Wholes(gpus)
}
