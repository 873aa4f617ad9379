package event

import "github.com/allotproject/allot/pkg/model/cluster"

// ClusterMended (by admission) replaces a configuration that an earlier release got wrong. It answers no request.
type ClusterMended struct {
	Header
	Config cluster.Config `json:"config"`
	Reason string         `json:"reason"`
}
