package monitor

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/allotproject/allot/pkg/wire/access"
)

// stores fails if the server is known to refuse writes. It reads as well as ever then, and answers no write at all.
func (p *Process) stores(ctx context.Context) error {
	conn := p.log.Conn()
	switch {
	case p.ServerFault != nil:
		return p.ServerFault()
	case p.log.Confined, conn.ConnectedClusterName() != "": // in a cluster, such a server gives up its lead
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience/4) // a configuration of the operator's own may not allow the question
	defer cancel()
	var health struct{ Data struct{ Error string } }
	if reply, err := conn.RequestWithContext(ctx, access.HealthSubject, []byte(`{"account": "`+access.Home+`"}`)); err == nil {
		_ = json.Unmarshal(reply.Data, &health)
	}
	if cause := health.Data.Error; strings.Contains(cause, "write error") {
		return fmt.Errorf("NATS refuses writes until its disk has room and it is restarted: %s", cause)
	}
	return nil
}
