package sim_test

import (
	"slices"
	"time"

	"github.com/stretchr/testify/require"
)

// mend ends a fault.
type mend struct {
	at time.Time
	do func()
}

func (w *world) after(d time.Duration, do func()) {
	w.mends = append(w.mends, mend{w.now().Add(d), do})
}

func (w *world) mend(until time.Time) {
	w.mends = slices.DeleteFunc(w.mends, func(m mend) bool {
		if !m.at.After(until) {
			m.do()
		}
		return !m.at.After(until)
	})
}

func (w *world) heal() {
	w.troubled = false
	w.mend(w.now().Add(recovery))
	for _, p := range w.processes {
		*p = process{Copy: p.Copy}
	}
	w.step()
}

func (w *world) inject() {
	p := pick(w, w.processes...)
	switch {
	case w.chance(0.05):
		w.save(p)
	case w.chance(0.02):
		w.kill(p)
	case w.chance(0.03):
		p.resumes = w.now().Add(w.seconds(2, 90))
	case w.chance(0.06):
		p.lagsUntil = w.now().Add(w.seconds(2, 60))
	case w.chance(0.01):
		w.killAll(func(other *process) bool { return other.Name == p.Name })
	case w.chance(0.003):
		w.killAll(func(*process) bool { return true })
	case w.chance(0.006):
		w.lasting(&w.Full, w.seconds(2, 120))
		w.checker.filled = true
	case w.chance(0.007):
		w.lasting(&w.Down, w.seconds(2, 120))
	case w.chance(0.012):
		w.partition(w.seconds(2, 120))
	case w.chance(0.01) && w.cutsNodes:
		w.cutOff(pick(w, nodes...), w.seconds(2, 120))
	case w.chance(0.008) && w.cutsNodes:
		w.cutPower(pick(w, nodes...), w.seconds(2, 120))
	case w.chance(0.003) && w.cutsNodes:
		w.blackout()
	case w.chance(0.02) && !w.jumped:
		w.jump(p)
	}
}

func (w *world) kill(p *process) {
	if w.chance(0.3) {
		w.save(p)
	}
	p.Kill()
	p.restarts = w.now().Add(w.seconds(0, 20))
}

func (w *world) killAll(doomed func(*process) bool) {
	restarts := w.now().Add(w.seconds(10, 90))
	for _, p := range w.processes {
		if doomed(p) {
			p.Kill()
			p.restarts = restarts
		}
	}
}

func (w *world) save(p *process) {
	if p.Alive() && !w.Full && !w.Down {
		snapshot, err := p.Snapshot()
		require.NoError(w.t, err)
		w.snapshots[p.Name] = snapshot
	}
}

// restart finds the service's snapshot whole, gone or torn. Damage that leaves it valid JSON is for the store's digest to catch.
func (w *world) restart(p *process) {
	switch snapshot := w.snapshots[p.Name]; {
	case snapshot == nil || w.chance(0.2):
		require.NoError(w.t, p.Start(nil))
	case w.chance(0.2):
		require.Error(w.t, p.Start(snapshot[:w.IntN(len(snapshot)-1)])) // the last newline says nothing
	default:
		require.NoError(w.t, p.Start(snapshot))
	}
}

// lasting brings a fault about for a time, unless it is there already.
func (w *world) lasting(fault *bool, length time.Duration) {
	if !*fault {
		*fault = true
		w.after(length, func() { *fault = false })
	}
}

// partition leaves about a third of the machines on the side that has no leader.
func (w *world) partition(length time.Duration) {
	for _, p := range w.processes {
		if w.chance(0.33) && !p.CutOff {
			p.rejoins = w.now().Add(length)
			w.lasting(&p.CutOff, length)
		}
	}
	for _, node := range nodes {
		if w.chance(0.33) && w.cutsNodes {
			w.cutOff(node, length)
		}
	}
}

// cutOff leaves alone a node that has not been heard since its last cut.
func (w *world) cutOff(node string, length time.Duration) {
	if cut := w.checker.cuts[node]; len(cut) > 0 && cut[len(cut)-1].to.After(w.now().Add(-2*step)) {
		return
	}
	w.checker.cuts[node] = append(w.checker.cuts[node], span{w.now(), w.now().Add(length)})
	w.SetCutOff(node, true)
	w.after(length, func() { w.SetCutOff(node, false) })
}

func (w *world) cutPower(node string, length time.Duration) {
	w.cutOff(node, length)
	if cut := w.checker.cuts[node]; cut[len(cut)-1].to.After(w.now()) {
		w.CutPower(node)
	}
}

// blackout takes the servers, the services and the nodes at once. They come back in any order.
func (w *world) blackout() {
	w.lasting(&w.Down, w.seconds(10, 90))
	w.killAll(func(*process) bool { return true })
	for _, node := range nodes {
		w.cutPower(node, w.seconds(10, 180))
	}
}

// jump moves the clock of one machine, of the server, or of all, and later puts it back.
func (w *world) jump(one *process) {
	by := pick(w, time.Hour, -time.Hour, 40*24*time.Hour, -40*24*time.Hour)
	skews := []*time.Duration{&w.Skew}
	switch kind := w.IntN(3); {
	case kind == 0 || !w.movesServerClock:
		skews[0] = &one.Skew
	case kind == 1:
		for _, p := range w.processes {
			skews = append(skews, &p.Skew)
		}
		w.allJumped = true
	}
	set := func(to time.Duration) {
		for _, skew := range skews {
			*skew = to
		}
	}
	set(by)
	w.checker.skewed = w.checker.skewed || w.Skew != 0
	w.jumped = true
	w.after(w.seconds(2, 120), func() {
		set(0)
		w.jumped, w.allJumped = false, false
	})
}
