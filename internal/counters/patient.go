package counters

import "time"

// Patient reads without ever waiting long. The kernel holds up a reader of a process that is, for one, starting a
// program from a mount that hangs.
type Patient struct {
	read func(time.Time, []Attempt) Reading
	// late gets the answer of a reading that was given up.
	late chan Reading
}

// NewPatient reads this machine.
func NewPatient() *Patient {
	reader, err := NewReader("/proc", "/sys")
	if err != nil {
		return &Patient{read: func(time.Time, []Attempt) Reading { return Reading{} }}
	}
	return &Patient{read: reader.Read}
}

// Read knows nothing once its patience is over, and from then on at once, until the reading that hangs has ended.
func (p *Patient) Read(attempts []Attempt, patience time.Duration) Reading {
	if p.late != nil && len(p.late) == 0 {
		return Reading{}
	}
	if p.late != nil {
		<-p.late
	}
	answer := make(chan Reading, 1)
	go func() { answer <- p.read(time.Now(), attempts) }()
	select {
	case reading := <-answer:
		p.late = nil
		return reading
	case <-time.After(patience):
		p.late = answer
		return Reading{}
	}
}
