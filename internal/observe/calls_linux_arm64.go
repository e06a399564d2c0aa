package observe

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_AARCH64

// addOlderCalls adds nothing, since arm64 has only the "at" forms.
func addOlderCalls(map[int32]handler) {}
