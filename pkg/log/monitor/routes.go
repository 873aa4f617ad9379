package monitor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/allotproject/allot/pkg/log/eventlog"
)

// Route adds /healthz, /readyz and /metrics.
func (p *Process) Route(mux *http.ServeMux) {
	mux.Handle("GET /healthz", probe(func(context.Context) error { return p.connected() }))
	mux.Handle("GET /readyz", probe(p.ready))
	// Any user may scrape, and a scrape borrows the gateway's state.
	mux.Handle("GET /metrics", promhttp.HandlerFor(p.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 8}))
}

func probe(check func(context.Context) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		if err := check(ctx); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	}
}

func (p *Process) connected() error {
	if !p.log.Conn().IsConnected() {
		return errors.New("not connected to NATS")
	}
	return nil
}

func (p *Process) end(ctx context.Context) (uint64, error) {
	if err := p.connected(); err != nil {
		return 0, err
	}
	end, err := p.log.End(ctx)
	if err != nil {
		return 0, fmt.Errorf("cannot read the log: %w", err)
	}
	return end, p.stores(ctx)
}

// ready gives the parts until ctx ends to reach where the log ends now, since a busy log is always a little ahead.
func (p *Process) ready(ctx context.Context) error {
	end, err := p.end(ctx)
	if err != nil {
		return err
	}
	var backoff eventlog.Backoff
	for {
		unready, behind := p.laggards(end)
		switch {
		case len(unready)+len(behind) == 0:
			return nil
		case len(unready) > 0 || backoff.Wait(ctx) != nil:
			return errors.New(strings.Join(slices.Sorted(slices.Values(append(unready, behind...))), "\n"))
		}
	}
}

func (p *Process) laggards(end uint64) (unready, behind []string) {
	parts := p.present()
	if len(parts) == 0 {
		return []string{"nothing has started"}, nil
	}
	for writer, part := range parts {
		if why := part.unready(); why != "" {
			unready = append(unready, fmt.Sprint(writer, " ", why))
		} else if lag := part.lag(end); lag > 0 {
			behind = append(behind, fmt.Sprintf("%s is %d events behind the log", writer, lag))
		}
	}
	return unready, behind
}
