//go:build linux && (amd64 || arm64)

package observe

import "golang.org/x/sys/unix"

// A handler notes what one kind of system call uses.
type handler func(r *recorder, c call)

// callTable has every system call that names a path or an address, or that changes
// what paths mean. Calls on a descriptor need no entry, since opening it was seen.
func callTable() map[int32]handler {
	table := map[int32]handler{
		unix.SYS_OPENAT:     func(r *recorder, c call) { r.open(c.pathAt(0, 1), c.args[2]) },
		unix.SYS_OPENAT2:    func(r *recorder, c call) { r.open(c.pathAt(0, 1), c.word(2)) },
		unix.SYS_NEWFSTATAT: func(r *recorder, c call) { r.probe(c.pathAt(0, 1), follows(c.args[3])) },
		unix.SYS_STATX:      func(r *recorder, c call) { r.probe(c.pathAt(0, 1), follows(c.args[2])) },
		unix.SYS_FACCESSAT:  func(r *recorder, c call) { r.probe(c.pathAt(0, 1), follow) },
		unix.SYS_FACCESSAT2: func(r *recorder, c call) { r.probe(c.pathAt(0, 1), follow) },
		unix.SYS_READLINKAT: func(r *recorder, c call) { r.probe(c.pathAt(0, 1), noFollow) },
		unix.SYS_CHDIR:      func(r *recorder, c call) { r.probe(c.path(0), follow) },
		unix.SYS_FCHMODAT:   func(r *recorder, c call) { r.probe(c.pathAt(0, 1), follow) },
		unix.SYS_GETDENTS64: func(r *recorder, c call) { r.list(c.descriptor(0)) },
		unix.SYS_EXECVE:     func(r *recorder, c call) { r.execute(c.path(0)) },
		unix.SYS_EXECVEAT:   func(r *recorder, c call) { r.executeAt(c) },

		unix.SYS_TRUNCATE:  func(r *recorder, c call) { r.open(c.path(0), unix.O_WRONLY) },
		unix.SYS_MKDIRAT:   func(r *recorder, c call) { r.create(c.pathAt(0, 1)) },
		unix.SYS_MKNODAT:   func(r *recorder, c call) { r.create(c.pathAt(0, 1)) },
		unix.SYS_SYMLINKAT: func(r *recorder, c call) { r.create(c.pathAt(1, 2)) },
		unix.SYS_UNLINKAT:  func(r *recorder, c call) { r.remove(c.pathAt(0, 1)) },
		unix.SYS_LINKAT:    func(r *recorder, c call) { r.link(c.pathAt(0, 1), c.pathAt(2, 3)) },
		unix.SYS_RENAMEAT:  func(r *recorder, c call) { r.rename(c.pathAt(0, 1), c.pathAt(2, 3)) },
		unix.SYS_RENAMEAT2: func(r *recorder, c call) { r.rename(c.pathAt(0, 1), c.pathAt(2, 3)) },

		unix.SYS_BIND:    (*recorder).bind,
		unix.SYS_LISTEN:  (*recorder).listen,
		unix.SYS_CONNECT: (*recorder).connect,

		unix.SYS_SECCOMP:           (*recorder).seccomp,
		unix.SYS_IO_URING_SETUP:    hides("it uses io_uring"),
		unix.SYS_OPEN_BY_HANDLE_AT: hides("it opens files by handle"),
	}
	mounts := []int32{unix.SYS_MOUNT, unix.SYS_MOVE_MOUNT, unix.SYS_CHROOT, unix.SYS_PIVOT_ROOT, unix.SYS_SETNS}
	for _, number := range mounts {
		table[number] = hides("it changes its view of the file system")
	}
	addOlderCalls(table)
	return table
}

// hides is the handler of a call after which the trace is not complete.
func hides(reason string) handler { return func(r *recorder, _ call) { r.hide(reason) } }

// Whether a call follows a link at the end of its path.
const (
	follow   = true
	noFollow = false
)

func follows(flags uint64) bool { return flags&unix.AT_SYMLINK_NOFOLLOW == 0 }
