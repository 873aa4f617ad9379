package counters

import "time"

// Patient reads this machine without ever waiting long. The kernel holds up the reader of a process that is, for
// instance, starting a program from a mount that hangs. The zero value is ready.
type Patient struct {
	read func(time.Time, []Attempt) Reading
	// late gets the answer of a reading that was given up.
	late chan Reading
}

func readThisMachine() func(time.Time, []Attempt) Reading {
	reader, err := NewReader("/proc", "/sys")
	if err != nil {
		return func(time.Time, []Attempt) Reading { return Reading{} }
	}
	return reader.Read
}

// Read does nothing without attempts.
// It knows nothing once its patience is over, and from then on at once, until the reading that hangs has ended.
func (p *Patient) Read(attempts []Attempt, patience time.Duration) Reading {
	if len(attempts) == 0 {
		p.read = nil // old totals would spread the machine's idle time over the next sample
		return Reading{}
	}
	if p.late != nil && len(p.late) == 0 {
		return Reading{}
	}
	if p.late != nil {
		<-p.late
	}
	if p.read == nil {
		p.read = readThisMachine()
	}
	read, answer := p.read, make(chan Reading, 1)
	go func() { answer <- read(time.Now(), attempts) }()
	select {
	case reading := <-answer:
		p.late = nil
		return reading
	case <-time.After(patience):
		p.late = answer
		return Reading{}
	}
}
