//go:build unix

package machine

import (
	"errors"
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"
)

// refuses reports whether nothing listens at an address. It does without package net,
// which would link every hook against the C library.
func refuses(address netip.AddrPort) bool {
	family := unix.AF_INET6
	var target unix.Sockaddr = &unix.SockaddrInet6{Addr: address.Addr().As16(), Port: int(address.Port())}
	if address.Addr().Is4() {
		family = unix.AF_INET
		target = &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}
	}
	syscall.ForkLock.RLock()
	socket, err := unix.Socket(family, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(socket)
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return errors.Is(err, unix.EAFNOSUPPORT)
	}
	defer func() { _ = unix.Close(socket) }()
	_ = unix.SetNonblock(socket, true)
	err = unix.Connect(socket, target)
	if errors.Is(err, unix.EINPROGRESS) {
		const patience = 200 // milliseconds
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(socket), Events: unix.POLLOUT}}, patience)
		code, _ := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_ERROR)
		err = unix.Errno(code)
	}
	return errors.Is(err, unix.ECONNREFUSED) || errors.Is(err, unix.EADDRNOTAVAIL) || errors.Is(err, unix.ENETUNREACH)
}
