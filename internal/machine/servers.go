package machine

import (
	"context"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/treemark/treemark/marker"
)

// leaseTime is how long a pass lasts that rests on something that no fact can follow.
const leaseTime = 24 * time.Hour

// Lease returns a fact that holds for a day. The reason completes "its pass is over a day old, and".
func (m *Machine) Lease(reason string) marker.Fact {
	// Whole hours let the passes of one run share the fact.
	end := m.cache.Now().Add(leaseTime).Truncate(time.Hour).Unix()
	return marker.Fact{Kind: marker.Lease, Name: strconv.FormatInt(end, 10) + " " + reason, Value: "true"}
}

func resolveLease(_ context.Context, m *Machine, name string) (string, error) {
	seconds, _, _ := strings.Cut(name, " ")
	end, err := strconv.ParseInt(seconds, 10, 64)
	return strconv.FormatBool(m.cache.Now().Unix() < end), err
}

// resolvePort is Absent while an address on this machine refuses connections.
func resolvePort(_ context.Context, _ *Machine, name string) (string, error) {
	address, err := netip.ParseAddrPort(name)
	if err != nil {
		return "", err
	}
	// Results may come from a shared cache, and must not make us dial another machine.
	isLocal := address.Addr().IsLoopback() || address.Addr().IsUnspecified()
	if isLocal && refuses(address) {
		return marker.Absent, nil
	}
	return "listening", nil
}
