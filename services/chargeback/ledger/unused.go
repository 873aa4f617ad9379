package ledger

import (
	"slices"
	"time"

	"github.com/shopspring/decimal"

	"github.com/allotproject/allot/pkg/model/event"
	"github.com/allotproject/allot/pkg/model/quota"
	"github.com/allotproject/allot/pkg/model/state"
)

// unusedPromises gives what each team is to pay for of its guarantee and of its reservations. A reservation is on top
// of the guarantee, so it is the first to be idle, and a parent pays only for what its children do not.
func (t *Tally) unusedPromises(s *state.State, standing *quota.Standing, now time.Time) map[string][2]meter {
	prices := s.Config.Prices
	if len(s.Config.Teams) == 0 || prices.IdleGuarantee == nil && prices.IdleReservation == nil {
		return nil
	}
	unused, ofChildren := map[string][2]meter{}, map[string]event.Milli{}
	held := map[string]event.Milli{} // as it is billed, so with the work that is stopping
	for _, job := range s.Running {
		held[job.Team] += t.Attempts[job.ID].Held
	}
	for _, team := range slices.Backward(standing.Teams().Teams) {
		idle := max(ofChildren[team.Name], event.Wholes(int(team.Guaranteed))-held[team.Name])
		held[team.Parent] += held[team.Name]
		ofChildren[team.Parent] += idle
		own := idle - ofChildren[team.Name]
		reserved := min(own, reservedFor(s, team.Name, now))
		payer := Payer{Department: s.Config.Department(team.Name), Team: team.Name}
		unused[team.Name] = [2]meter{
			priced(IdleGuarantee, payer, prices.IdleGuarantee, own-reserved),
			priced(IdleReservation, payer, prices.IdleReservation, reserved),
		}
	}
	return unused
}

func reservedFor(s *state.State, team string, now time.Time) (gpus event.Milli) {
	for _, grant := range s.Grants {
		if grant.Team == team && grant.Reserved && state.InForce(grant.Grant, now) {
			gpus += event.Wholes(grant.GPUs)
		}
	}
	return gpus
}

func priced(kind Kind, payer Payer, price *decimal.Decimal, gpus event.Milli) meter {
	if price == nil || gpus == 0 {
		return meter{}
	}
	return meter{Account: Account{Kind: kind, Payer: payer, ListPrice: price.String(), Price: price.String()}, GPUs: gpus}
}

func (t *Tally) meterUnused(wanted map[string][2]meter) {
	for team := range wanted {
		if _, known := t.Unused[team]; !known {
			t.Unused[team] = [2]meter{}
		}
	}
	for team, meters := range t.Unused {
		for i, want := range wanted[team] {
			meters[i].set(want.Account, want.GPUs, t.Now, &t.Entries)
		}
		t.Unused[team] = meters
	}
}
