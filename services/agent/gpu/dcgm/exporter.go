package dcgm

import (
	"context"
	"log/slog"
	"maps"
	"sync/atomic"
	"time"
)

// staleAfter is four of the exporter's usual intervals.
const staleAfter = 2 * time.Minute

// Exporter keeps the latest page, so that its readers never wait for the network.
type Exporter struct {
	latest atomic.Pointer[Page]
	// heard is the last page that could be had, and changed is when each GPU's figures last did.
	heard   Page
	changed map[string]time.Time
}

// Page has only fresh figures, and none unless the latest scrape succeeded.
func (e *Exporter) Page() Page {
	if page := e.latest.Load(); page != nil {
		return *page
	}
	return nil
}

// take keeps the figures of the GPUs of which any has lately been seen to change. A page has no times,
// and an exporter that has lost touch with DCGM can go on serving its last.
func (e *Exporter) take(page Page, now time.Time) {
	if e.changed == nil {
		e.changed = map[string]time.Time{}
	}
	for s, value := range page {
		if before, known := e.heard[s]; known && before != value {
			e.changed[s.uuid] = now
		}
	}
	if page != nil {
		e.heard = page
	}
	fresh := maps.Clone(page)
	maps.DeleteFunc(fresh, func(s series, _ float64) bool { return now.Sub(e.changed[s.uuid]) > staleAfter })
	e.latest.Store(&fresh)
}

// Follow scrapes until ctx ends. With no address it returns at once.
func (e *Exporter) Follow(ctx context.Context, address string, interval time.Duration, logger *slog.Logger) {
	for tick, failing := time.Tick(interval), false; address != ""; {
		page, err := Scrape(ctx, address)
		e.take(page, time.Now())
		switch {
		case ctx.Err() != nil:
		case err != nil && !failing:
			logger.Warn("dcgm-exporter fails, so the figures are the driver's alone", "error", err)
		case err == nil && failing:
			logger.Info("dcgm-exporter answers again")
		}
		failing = err != nil
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}
