package api

// Basis says what a change to the cluster file, or to a service, was made from. One that would undo a later change
// is refused with [CodeConflict].
type Basis struct {
	// Version is the one that was read. Without it, the change counts as made from its user's last whole file.
	Version int `json:"version,omitempty"`
	// File names the file that the change comes from, and the CLI sets it. Applying the same file again counts as
	// made from its last application.
	File string `json:"file,omitempty"`
}

// Whole reports whether the change is a file that its author keeps, rather than an edit of what was just read.
func (b Basis) Whole() bool { return b.File != "" || b.Version == 0 }
