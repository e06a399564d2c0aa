//go:build linux && (amd64 || arm64)

package observe

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/treemark/treemark/checks"
)

// An entry is what a path leads to. Its path is empty if that is nothing worth a fact.
type entry struct {
	path string
	// kind is unix.S_IFREG or the like, or 0 if nothing is there.
	kind uint32
}

func (e entry) exists() bool { return e.kind != 0 }

// maxLinks is how many links the kernel follows in one path.
const maxLinks = 40

// resolve follows an absolute path as the kernel will, and notes each link on the way.
func (r *recorder) resolve(path string, followLast bool) entry {
	if path == "" {
		return entry{}
	}
	at := entry{kind: unix.S_IFDIR} // The root's path is empty meanwhile.
	for links := 0; path != ""; {
		name, rest, hasSlash := strings.Cut(path, "/")
		path = rest
		switch name {
		case "", ".":
			continue
		case "..":
			at = entry{at.path[:max(strings.LastIndexByte(at.path, '/'), 0)], unix.S_IFDIR}
			continue
		}
		next := r.lookUp(at.path + "/" + name)
		if !next.exists() {
			at = entry{path: filepath.Join(next.path, rest)}
			if strings.Contains(rest, "..") {
				at = next
			}
			break
		}
		if next.kind != unix.S_IFLNK || !hasSlash && !followLast || links == maxLinks {
			at = next
			continue
		}
		links++
		target, _ := os.Readlink(next.path)
		if !isVirtual(next.path) {
			r.add(next.path, checks.Probed)
		}
		if strings.HasPrefix(target, "/") {
			at.path = ""
		}
		path = target
		if hasSlash {
			path += "/" + rest
		}
	}
	if isVirtual(at.path) {
		return entry{}
	}
	return at
}

// lookUp says what is at a path whose directory is real.
func (r *recorder) lookUp(path string) entry {
	if r.directories[path] {
		return entry{path, unix.S_IFDIR}
	}
	if path == "/proc/self" || path == "/proc/thread-self" {
		return entry{filepath.Clean(r.current.proc("")), unix.S_IFDIR} // the caller, and not us
	}
	var status unix.Stat_t
	if unix.Lstat(path, &status) != nil {
		return entry{path: path}
	}
	kind := status.Mode & unix.S_IFMT
	if kind == unix.S_IFDIR {
		r.directories[path] = true
	}
	return entry{path, kind}
}
