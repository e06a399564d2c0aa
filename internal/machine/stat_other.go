//go:build !linux && !darwin

package machine

import (
	"io/fs"
	"time"
)

// changeTimeOf makes do with the time of the last write.
func changeTimeOf(info fs.FileInfo) time.Time { return info.ModTime() }
