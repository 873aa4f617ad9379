package state

import (
	"time"

	"github.com/allotproject/allot/pkg/model/event"
)

// Use is remembered by the hour, for this long.
const (
	UsageWindow = 7 * 24 * time.Hour
	hour        = int64(time.Hour / time.Millisecond)
	window      = int64(UsageWindow / time.Millisecond)
)

// Usage is the GPU time of a team or user over the last [UsageWindow].
type Usage struct {
	Held  event.Milli // since Since
	Since int64       // Unix milliseconds
	Hours []UsedHour
	Total int64 // of Hours
}

// UsedHour is the thousandths of GPU-milliseconds used in one hour since 1970.
type UsedHour struct{ Hour, Used int64 }

// GPUHours is the use within the window that ends now.
func (u *Usage) GPUHours(now time.Time) float64 {
	if u == nil {
		return 0
	}
	end, total := now.UnixMilli(), u.Total
	for _, h := range u.Hours {
		if h.Hour >= (end-window)/hour {
			break
		}
		total -= h.Used
	}
	total += int64(u.Held) * min(max(0, end-u.Since), window)
	return float64(total) / float64(hour*int64(event.Whole))
}

// hold books the time since the last change, and then changes the GPUs held.
func (u *Usage) hold(more event.Milli, now time.Time) {
	end := max(now.UnixMilli(), u.Since)
	for from := max(u.Since, end-window); u.Held > 0 && from < end; {
		to := min(end, (from/hour+1)*hour)
		if n := len(u.Hours); n == 0 || u.Hours[n-1].Hour != from/hour {
			u.Hours = append(u.Hours, UsedHour{Hour: from / hour})
		}
		used := int64(u.Held) * (to - from)
		u.Hours[len(u.Hours)-1].Used += used
		u.Total, from = u.Total+used, to
	}
	for len(u.Hours) > 0 && u.Hours[0].Hour < (end-window)/hour {
		u.Total, u.Hours = u.Total-u.Hours[0].Used, u.Hours[1:]
	}
	u.Held, u.Since = u.Held+more, end
}

// giveBack takes off what was booked for GPUs between their job's end and its report.
func (u *Usage) giveBack(gpus event.Milli, from, to time.Time) {
	for i := len(u.Hours) - 1; i >= 0 && u.Hours[i].Hour >= from.UnixMilli()/hour; i-- {
		h := &u.Hours[i]
		unused := min(h.Used, int64(gpus)*max(0, min(to.UnixMilli(), (h.Hour+1)*hour)-max(from.UnixMilli(), h.Hour*hour)))
		h.Used, u.Total = h.Used-unused, u.Total-unused
	}
}
