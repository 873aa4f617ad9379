package whatif

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/allotproject/allot/pkg/model/cluster"
	"github.com/allotproject/allot/pkg/text/wording"
)

// NodeChange adds nodes or takes them away or, with no sign, replaces them all. Its shape may be left out in part.
type NodeChange struct {
	Sign  string
	Count int
	Shape
}

var nodeChange = regexp.MustCompile(`^([-+]?)([0-9]{1,5})(?:[xX]([0-9]{1,2}))?(?::(.+))?$`)

// ParseNodeChange reads [+-]COUNT[xGPUS][:MODEL].
func ParseNodeChange(text string) (c NodeChange, err error) {
	parts := nodeChange.FindStringSubmatch(text)
	if parts != nil {
		c.Sign, c.Model = parts[1], parts[4]
		c.Count, _ = strconv.Atoi(parts[2])
		c.GPUs, _ = strconv.Atoi(parts[3])
	}
	if c.Count == 0 || parts[3] != "" && (c.GPUs < 1 || c.GPUs > cluster.MaxNodeGPUs) {
		return c, fmt.Errorf("want +4, -2, +4x8 or +4x8:MODEL, or 16x8 to replace all nodes, with up to %d GPUs a node", cluster.MaxNodeGPUs)
	}
	return c, nil
}

func (nodes Nodes) changed(c NodeChange) (Nodes, error) {
	pattern, want := nodes.pattern(c.Shape), c.Count
	switch have := nodes.count(pattern.shape()); c.Sign {
	case "+":
		want += have
	case "-":
		if want = have - c.Count; want < 0 {
			return nil, fmt.Errorf("cannot take away %s of %s: the cluster has %d", wording.Count(c.Count, "node"), pattern.shape(), have)
		}
	default:
		nodes = slices.DeleteFunc(slices.Clone(nodes), func(n Node) bool { return n.shape() != pattern.shape() && len(n.Devices) > 0 })
	}
	switch gpus := nodes.resized(pattern, 0).GPUs() + want*len(pattern.Devices); {
	case gpus == 0:
		return nil, errors.New("that would leave no GPU")
	case gpus > cluster.MaxGPUs:
		return nil, fmt.Errorf("that would make %d GPUs, over the limit of %d", gpus, cluster.MaxGPUs)
	}
	return nodes.resized(pattern, want), nil
}
