//go:build !linux

package machine

import (
	"os"
	"strings"
)

func stampEach(paths []string, stamps []stamp) {
	for i, path := range paths {
		info, err := os.Lstat(path)
		switch {
		case err != nil:
		case info.IsDir() && !strings.HasSuffix(path, listedSuffix):
			stamps[i] = isDirectory
		default:
			stamps[i] = stampOf(info)
		}
	}
}
