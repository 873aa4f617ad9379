package api

// QueryEnter takes an [EnterRequest] and gives a [Tunnel].
const QueryEnter Query = "enter"

// EnterRequest asks for a way into a running job. Only its owner and administrators get one.
type EnterRequest struct {
	Job JobID `json:"job"`
	// Rank chooses among the nodes of a gang.
	Rank int `json:"rank,omitempty"`
}

// Tunnel is a connection that a node's agent holds open for the user who asked.
type Tunnel struct {
	ID string `json:"id"`
}
