package api

import (
	"strings"
	"time"
)

// Dataset is data or weights that are copied to a node before the job starts there.
type Dataset struct {
	// Name says where the job finds the copy: "imagenet" is in $ALLOT_DATA_IMAGENET.
	Name string `json:"name"`
	// Source is the absolute path of a shared file or folder, or a URL for the agents' fetch command.
	Source string `json:"source"`
	// Version tells apart what a source held at different times. A URL's copy of one version is never checked again;
	// one without is checked, or else fetched anew for each later job.
	Version string `json:"version,omitempty"`
}

// Variable is the one that holds the path of the copy.
func (d Dataset) Variable() string {
	return "ALLOT_DATA_" + strings.ToUpper(strings.ReplaceAll(d.Name, "-", "_"))
}

// Cache is a node's room for datasets, and what is in it.
type Cache struct {
	Size Size `json:"size"`
	// Fetches says that the node has a command for URLs.
	Fetches bool   `json:"fetches,omitempty"`
	Copies  []Copy `json:"copies,omitempty"`
}

// Copy is a dataset on a node, or on its way there.
type Copy struct {
	Source  string `json:"source"`
	Version string `json:"version,omitempty"`
	// Staging says that it is being copied, or compared with its source.
	Staging bool  `json:"staging,omitempty"`
	Bytes   int64 `json:"bytes,omitempty"`
	// Since is when staging began or, after that, when it last ended.
	Since time.Time `json:"since,omitzero"`
	// Jobs are those that use it.
	Jobs []JobID `json:"jobs,omitempty"`
}
