//go:build !unix

package machine

import "net/netip"

// refuses cannot tell here. Nothing sees connections here either.
func refuses(netip.AddrPort) bool { return false }
