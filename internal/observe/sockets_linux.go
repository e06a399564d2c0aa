//go:build linux && (amd64 || arm64)

package observe

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/treemark/treemark/checks"
)

// A socketAddress is the address that a call names. At most one of its fields is set.
type socketAddress struct {
	path string
	// abstract is the name of a Unix socket that has no file, starting with "@".
	abstract string
	internet netip.AddrPort
}

// address reads the struct sockaddr of a bind or a connect.
func (c call) address() socketAddress {
	data := c.memory(c.args[1], int(uint32(c.args[2])))
	if len(data) < 3 {
		return socketAddress{}
	}
	switch family := binary.NativeEndian.Uint16(data); {
	case family == unix.AF_UNIX && data[2] == 0:
		return socketAddress{abstract: "@" + strings.TrimRight(string(data[3:]), "\x00")}
	case family == unix.AF_UNIX:
		return socketAddress{path: c.absolute(unix.ByteSliceToString(data[2:]))}
	case family == unix.AF_INET && len(data) >= 8:
		host := netip.AddrFrom4([4]byte(data[4:]))
		return socketAddress{internet: netip.AddrPortFrom(host, binary.BigEndian.Uint16(data[2:]))}
	case family == unix.AF_INET6 && len(data) >= 24:
		host := netip.AddrFrom16([16]byte(data[8:])).Unmap()
		return socketAddress{internet: netip.AddrPortFrom(host, binary.BigEndian.Uint16(data[2:]))}
	}
	return socketAddress{}
}

func (r *recorder) bind(c call) {
	address := c.address()
	r.create(address.path)
	if address.abstract != "" {
		r.served[address.abstract] = true
	}
}

// listen asks the socket for its port, since a server may have let the kernel choose one.
func (r *recorder) listen(c call) {
	socket, err := c.socket(0)
	if err != nil {
		return // Connections to it then count as connections to a stranger.
	}
	defer func() { _ = unix.Close(socket) }()
	name, _ := unix.Getsockname(socket)
	switch name := name.(type) {
	case *unix.SockaddrInet4:
		r.served[strconv.Itoa(name.Port)] = true
	case *unix.SockaddrInet6:
		r.served[strconv.Itoa(name.Port)] = true
	}
}

func (r *recorder) connect(c call) {
	address := c.address()
	switch {
	case address.path != "":
		r.use(address.path, follow, checks.Connected)
	case address.abstract != "" && !r.served[address.abstract]:
		r.addAddress(address.abstract)
	case address.internet.IsValid() && !r.isOwn(c, address.internet):
		r.addAddress(address.internet.String())
	}
}

// isOwn reports whether a connection stays within the command. A datagram socket on
// this machine is taken to, unless it asks a name server: resolvers connect one to
// each address that they find, only to learn the route.
func (r *recorder) isOwn(c call, address netip.AddrPort) bool {
	if !isLocal(address) {
		return false
	}
	if r.served[strconv.Itoa(int(address.Port()))] {
		return true
	}
	socket, err := c.socket(0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(socket) }()
	kind, _ := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_TYPE)
	return kind == unix.SOCK_DGRAM && (address.Port() != namePort || isRouteProbe(address))
}

// isRouteProbe recognises Go's resolver, which learns the route to localhost through port 53.
func isRouteProbe(address netip.AddrPort) bool {
	return address.Addr() == netip.IPv6Loopback() || address.Addr() == netip.AddrFrom4([4]byte{127, 0, 0, 1})
}

func (r *recorder) addAddress(address string) {
	if !slices.Contains(r.used.Addresses, address) {
		r.used.Addresses = append(r.used.Addresses, address)
	}
}
