//go:build linux && (amd64 || arm64)

package observe

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A listener is the descriptor on which the kernel reports the calls that a filter picks.
// Each such call waits until it is answered. See seccomp_unotify(2).
type listener int

// A notification is the kernel's struct seccomp_notif.
type notification struct {
	id     uint64
	thread uint32
	_      uint32 // flags
	number int32
	arch   uint32
	_      uint64 // the instruction pointer
	args   [6]uint64
}

// A response is the kernel's struct seccomp_notif_resp.
type response struct {
	id    uint64
	_     int64 // the call's result
	_     int32 // its error
	flags uint32
}

// x32Calls is the first call number of the x32 interface, which has amd64's architecture.
const x32Calls = 0x40000000

// filter picks the calls in the table, and all those of another architecture.
func filter() []unix.SockFilter {
	const (
		load         = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		jumpIfEqual  = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		jumpIfAbove  = unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K
		verdict      = unix.BPF_RET | unix.BPF_K
		numberOffset = 0
		archOffset   = 4
	)
	numbers := slices.Sorted(maps.Keys(callTable()))
	count := uint8(len(numbers))
	// Every jump leads to the last instruction.
	program := []unix.SockFilter{
		{Code: load, K: archOffset},
		{Code: jumpIfEqual, K: nativeArch, Jf: count + 3},
		{Code: load, K: numberOffset},
		{Code: jumpIfAbove, K: x32Calls, Jt: count + 1},
	}
	for i, number := range numbers {
		program = append(program, unix.SockFilter{Code: jumpIfEqual, K: uint32(number), Jt: count - uint8(i)})
	}
	return append(program,
		unix.SockFilter{Code: verdict, K: unix.SECCOMP_RET_ALLOW},
		unix.SockFilter{Code: verdict, K: unix.SECCOMP_RET_USER_NOTIF})
}

// installFilter filters the calling thread. Unprivileged means that the kernel
// first made it give up gaining privileges, which disarms programs such as sudo.
func installFilter() (l listener, unprivileged bool, err error) {
	if !kernelIsRecent() {
		return 0, false, errors.New("tracing needs Linux 5.8 or later")
	}
	l, err = tryFilter()
	if errors.Is(err, unix.EACCES) {
		unprivileged = true
		_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) // If this fails, so does the next call.
		l, err = tryFilter()
	}
	switch {
	case errors.Is(err, unix.EBUSY):
		return 0, false, errors.New("another tracer already watches this process")
	case err != nil:
		return 0, false, fmt.Errorf("the system refuses seccomp: %w", err)
	}
	// Since Linux 6.6 the kernel can switch straight between the caller and us, which is much faster.
	_ = unix.IoctlSetInt(int(l), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	return l, unprivileged, nil
}

func tryFilter() (listener, error) {
	instructions := filter()
	program := &unix.SockFprog{Len: uint16(len(instructions)), Filter: &instructions[0]}
	install := func(flags uintptr) (uintptr, unix.Errno) {
		// Without SPEC_ALLOW, older kernels slow a filtered process down against speculation attacks.
		flags |= unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
			uintptr(unsafe.Pointer(program)))
		return fd, errno
	}
	// Since Linux 5.19, a call that we have received can be shielded from signals.
	fd, errno := install(unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errno == unix.EINVAL {
		fd, errno = install(0)
	}
	if errno != 0 {
		return 0, errno
	}
	return listener(fd), nil
}

// kernelIsRecent reports whether a listener can let calls continue, and learns when its last process ends.
func kernelIsRecent() bool {
	var system unix.Utsname
	var major, minor int
	if unix.Uname(&system) != nil {
		return false
	}
	_, _ = fmt.Sscanf(unix.ByteSliceToString(system.Release[:]), "%d.%d", &major, &minor)
	return major > 5 || major == 5 && minor >= 8
}

// never is a descriptor for [listener.serve] that poll ignores.
const never = -1

// serve shows each call to visit, and then lets it continue. It returns when visit
// says false, when stop can be read, or when no process has the filter any more.
func (l listener) serve(stop int, visit func(*notification) (more bool)) {
	waiting := []unix.PollFd{{Fd: int32(l), Events: unix.POLLIN}, {Fd: int32(stop), Events: unix.POLLIN}}
	var call notification
	for {
		if _, err := unix.Poll(waiting, -1); err != nil {
			continue // A signal came.
		}
		if waiting[1].Revents != 0 || waiting[0].Revents&(unix.POLLHUP|unix.POLLNVAL) != 0 {
			return
		}
		call = notification{}
		if waiting[0].Revents&unix.POLLIN == 0 || l.control(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&call)) != 0 {
			continue // The caller was interrupted meanwhile.
		}
		more := visit(&call)
		if !l.resume(&call) {
			continue // It was interrupted or killed. If it lives, it calls again.
		}
		if !more {
			return
		}
	}
}

// resume lets a call go on, and reports whether it was still waiting.
func (l listener) resume(call *notification) bool {
	answer := response{id: call.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	for {
		errno := l.control(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer))
		if errno != unix.EINTR {
			return errno == 0
		}
	}
}

func (l listener) control(request uintptr, argument unsafe.Pointer) unix.Errno {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), request, uintptr(argument))
	return errno
}

func (l listener) close() { _ = unix.Close(int(l)) }
