//go:build linux && (amd64 || arm64)

package observe

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/treemark/treemark/checks"
)

// maxInterpreters is how many scripts the kernel lets run one another, with an ELF loader at the end.
const maxInterpreters = 6

// execute notes a program and its interpreters, which the kernel opens without a call of their own.
func (r *recorder) execute(path string) {
	r.used.Subprocess = true
	r.noteSearch(path)
	// The caller is about to become another program.
	r.roles[r.current.thread] = anyProgram
	defer delete(r.roles, r.current.thread)
	for range maxInterpreters {
		found := r.resolve(path, follow)
		isKnown := r.used.Paths[found.path].Has(checks.Executed)
		r.use(path, follow, checks.Executed)
		if found.kind != unix.S_IFREG || isKnown && !r.used.Paths[found.path].Has(checks.Made|checks.Written) {
			return
		}
		if r.unprivileged && gainsPrivileges(found.path) {
			r.giveUp("it runs " + filepath.Base(found.path) + ", which needs privileges")
			return
		}
		path = r.current.absolute(interpreterOf(found.path))
	}
}

func (r *recorder) executeAt(c call) {
	if c.args[4]&unix.AT_EMPTY_PATH != 0 && c.text(1) == "" {
		r.execute(c.descriptor(0))
		return
	}
	r.execute(c.pathAt(0, 1))
}

// gainsPrivileges reports whether a program is set-user-ID, set-group-ID or has capabilities.
func gainsPrivileges(program string) bool {
	var status unix.Stat_t
	if unix.Stat(program, &status) == nil && status.Mode&(unix.S_ISUID|unix.S_ISGID) != 0 {
		return true
	}
	size, err := unix.Getxattr(program, "security.capability", nil)
	return err == nil && size > 0
}

// interpreterOf returns the program after a script's "#!", or an ELF file's loader, or "".
func interpreterOf(program string) string {
	file, err := os.Open(program)
	if err != nil {
		return ""
	}
	defer file.Close()
	start := make([]byte, 4096)
	size, _ := io.ReadFull(file, start)
	start = start[:size]
	if line, isScript := bytes.CutPrefix(start, []byte("#!")); isScript {
		line, _, _ = bytes.Cut(line, []byte("\n"))
		if words := strings.Fields(string(line)); len(words) > 0 {
			return words[0]
		}
	}
	return elfLoader(file, start)
}

// elfLoader finds the PT_INTERP segment of a little-endian 64-bit file that begins with start. See elf(5).
func elfLoader(file *os.File, start []byte) string {
	const (
		headerSize         = 64
		segmentSize        = 56
		interpreterSegment = 3
	)
	if len(start) < headerSize || !bytes.HasPrefix(start, []byte("\x7fELF\x02\x01")) {
		return ""
	}
	order := binary.LittleEndian
	segments := make([]byte, segmentSize*int(order.Uint16(start[56:])))
	if _, err := file.ReadAt(segments, int64(order.Uint64(start[32:]))); err != nil {
		return ""
	}
	for ; len(segments) > 0; segments = segments[segmentSize:] {
		if order.Uint32(segments) == interpreterSegment {
			name := make([]byte, min(order.Uint64(segments[32:]), unix.PathMax))
			_, _ = file.ReadAt(name, int64(order.Uint64(segments[8:])))
			return unix.ByteSliceToString(name)
		}
	}
	return ""
}
