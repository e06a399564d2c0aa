package observe

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_X86_64

// addOlderCalls adds the calls that newer architectures have only in their "at" forms.
func addOlderCalls(table map[int32]handler) {
	table[unix.SYS_OPEN] = func(r *recorder, c call) { r.open(c.path(0), c.args[1]) }
	table[unix.SYS_CREAT] = func(r *recorder, c call) { r.open(c.path(0), unix.O_WRONLY|unix.O_CREAT|unix.O_TRUNC) }
	table[unix.SYS_STAT] = func(r *recorder, c call) { r.probe(c.path(0), follow) }
	table[unix.SYS_LSTAT] = func(r *recorder, c call) { r.probe(c.path(0), noFollow) }
	table[unix.SYS_ACCESS] = func(r *recorder, c call) { r.probe(c.path(0), follow) }
	table[unix.SYS_READLINK] = func(r *recorder, c call) { r.probe(c.path(0), noFollow) }
	table[unix.SYS_CHMOD] = func(r *recorder, c call) { r.probe(c.path(0), follow) }
	table[unix.SYS_GETDENTS] = func(r *recorder, c call) { r.list(c.descriptor(0)) }
	table[unix.SYS_MKDIR] = func(r *recorder, c call) { r.create(c.path(0)) }
	table[unix.SYS_MKNOD] = func(r *recorder, c call) { r.create(c.path(0)) }
	table[unix.SYS_SYMLINK] = func(r *recorder, c call) { r.create(c.path(1)) }
	table[unix.SYS_UNLINK] = func(r *recorder, c call) { r.remove(c.path(0)) }
	table[unix.SYS_RMDIR] = func(r *recorder, c call) { r.remove(c.path(0)) }
	table[unix.SYS_LINK] = func(r *recorder, c call) { r.link(c.path(0), c.path(1)) }
	table[unix.SYS_RENAME] = func(r *recorder, c call) { r.rename(c.path(0), c.path(1)) }
}
