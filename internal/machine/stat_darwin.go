package machine

import (
	"io/fs"
	"syscall"
	"time"
)

// changeTimeOf is [sys.ChangeTime] without another system call.
func changeTimeOf(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctimespec.Unix())
}
