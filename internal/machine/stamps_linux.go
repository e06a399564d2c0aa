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
		if count < 3 || !stampIn(dir, paths[:count], stamps) {
			count = 1
			stamps[0] = stampAt(unix.AT_FDCWD, paths[0])
		}
		paths = paths[count:]
		stamps = stamps[count:]
	}
}

func isDirectlyIn(dir, path string) bool {
	name, found := strings.CutPrefix(path, dir)
	return found && name != "" && !strings.Contains(name, "/")
}

func stampIn(dir string, paths []string, stamps []stamp) (opened bool) {
	descriptor, err := unix.Open(dir, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	for i, path := range paths {
		stamps[i] = stampAt(descriptor, path[len(dir):])
	}
	_ = unix.Close(descriptor)
	return true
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
