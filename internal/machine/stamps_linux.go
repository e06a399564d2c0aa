package machine

import (
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// stampEach opens a directory that has several of the paths, since walking to a file is most of what a look costs.
func stampEach(paths []string, stamps []stamp) {
	for len(paths) > 0 {
		dir, _ := filepath.Split(paths[0])
		count := 0
		for count < len(paths) && isDirectlyIn(dir, paths[count]) {
			count++
		}
		count = max(count, 1)
		stampIn(dir, paths[:count], stamps)
		paths = paths[count:]
		stamps = stamps[count:]
	}
}

func isDirectlyIn(dir, path string) bool {
	name, found := strings.CutPrefix(path, dir)
	return found && name != "" && !strings.Contains(name, "/")
}

func stampIn(dir string, paths []string, stamps []stamp) {
	const worthOpening = 3
	from, skipped := unix.AT_FDCWD, 0
	if len(paths) >= worthOpening {
		if descriptor, err := unix.Open(dir, unix.O_PATH|unix.O_CLOEXEC, 0); err == nil {
			defer func() { _ = unix.Close(descriptor) }()
			from, skipped = descriptor, len(dir)
		}
	}
	for i, path := range paths {
		stamps[i] = stampAt(from, path[skipped:])
	}
}

func stampAt(dir int, path string) stamp {
	var status unix.Stat_t
	if unix.Fstatat(dir, path, &status, unix.AT_SYMLINK_NOFOLLOW) != nil {
		return stamp{}
	}
	if status.Mode&unix.S_IFMT == unix.S_IFDIR && !strings.HasSuffix(path, listedSuffix) {
		return isDirectory
	}
	return stamp{int64(status.Mode), status.Size, status.Mtim.Nano(), status.Ctim.Nano()}
}
