// Package edits keeps people who change the cluster file, or one service, from undoing each other's work unawares.
// It remembers who last changed each setting, and refuses a change to one whose value its author has not seen.
package edits

import (
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/allotproject/allot/pkg/api"
)

// History is that of one document. Its maps are replaced and never altered, so copies may share them.
type History struct {
	Changes  int
	Settings map[string]Edit // the last to change each
	// Named and Unnamed have each user's last whole file that named a version, and the last that did not.
	Named, Unnamed map[string]Edit
	// Filed is when anyone's whole file was last applied.
	Filed time.Time
}

// Edit is one accepted change.
type Edit struct {
	User string
	Time time.Time
	// From is what it was made from, and Version what it made.
	From    api.Basis
	Version int
}

// Version is 1 before any change, so that it is never left out.
func (h History) Version() int { return h.Changes + 1 }

// With is the history after an edit.
func (h History) With(edit Edit, before, after Settings) History {
	h.Changes++
	edit.Version = h.Version()
	h.Settings = with(h.Settings, edit, Changed(before, after)...)
	switch {
	case edit.From.Version == 0:
		h.Unnamed, h.Filed = with(h.Unnamed, edit, edit.User), edit.Time
	case edit.From.Whole():
		h.Named, h.Filed = with(h.Named, edit, edit.User), edit.Time
	}
	return h
}

func with(before map[string]Edit, edit Edit, keys ...string) map[string]Edit {
	after := map[string]Edit{}
	maps.Copy(after, before)
	for _, key := range keys {
		after[key] = edit
	}
	return after
}

// seen is the latest version that the author of a change knows. One that has yet to come is another cluster's.
func (h History) seen(user string, from api.Basis) int {
	seen := from.Version
	if seen == 0 || seen > h.Version() {
		seen = h.Unnamed[user].Version
	}
	for _, last := range []Edit{h.Named[user], h.Unnamed[user]} {
		if from.File != "" && from.File == last.From.File {
			seen = max(seen, last.Version)
		}
	}
	return seen
}

// Check refuses a change that would undo one that its user has not seen. The remedy says how to read the document.
func (h History) Check(user string, from api.Basis, before, after Settings, remedy string) error {
	const most = 5
	var undone []string
	var latest Edit
	for _, name := range Changed(before, after) {
		if edit := h.Settings[name]; edit.Version > h.seen(user, from) {
			if undone = append(undone, fmt.Sprintf("%.100s (by %s)", name, edit.User)); edit.Version > latest.Version {
				latest = edit
			}
		}
	}
	if len(undone) == 0 {
		return nil
	}
	if len(undone) > most {
		undone = append(undone[:most:most], fmt.Sprintf("%d more", len(undone)-most))
	}
	return &api.Error{Code: api.CodeConflict, Message: fmt.Sprintf(
		"this would undo changes that it was not made from, the last at %s: %s; make it again from version %d, which %s",
		latest.Time.UTC().Format(time.RFC3339), strings.Join(undone, ", "), h.Version(), remedy)}
}
