//go:build unix

package sys

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Detach makes cmd start in a session of its own. The terminal's signals do
// not reach it, and a prompt on /dev/tty fails instead of hanging.
func Detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func stopGroup(p *os.Process) error {
	signalSession(p.Pid, unix.SIGTERM)
	return nil
}

func killGroup(p *os.Process) { signalSession(p.Pid, unix.SIGKILL) }

// signalSession signals each process group of a session once. Programs such as
// timeout start a group of their own, which only /proc reveals.
func signalSession(leader int, signal unix.Signal) {
	groups := map[int]bool{leader: true}
	processes, _ := os.ReadDir("/proc")
	for _, entry := range processes {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			session, _ := unix.Getsid(pid)
			if group, err := unix.Getpgid(pid); err == nil && session == leader {
				groups[group] = true
			}
		}
	}
	for group := range groups {
		_ = unix.Kill(-group, signal)
	}
}

// argumentRoom stays under 256 KiB, the smallest ARG_MAX of Linux and macOS.
func argumentRoom(env []string) int {
	room := 240 << 10
	for _, v := range env {
		room -= len(v) + 9
	}
	return max(room, 4<<10)
}

func lockFile(f *os.File) error {
	err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return ErrLocked
	}
	return err
}

func unlockFile(f *os.File) { _ = unix.Flock(int(f.Fd()), unix.LOCK_UN) }

// Share makes cmd hold the lock too, so that it lasts while an orphan runs.
func (l *Lock) Share(cmd *exec.Cmd) { cmd.ExtraFiles = append(cmd.ExtraFiles, l.file) }

// ChangeTime is when the file or link at path last changed in any way. Unlike
// the modification time, a program cannot set it back.
func ChangeTime(path string) (time.Time, error) {
	var stat unix.Stat_t
	if err := unix.Lstat(path, &stat); err != nil {
		return time.Time{}, &os.PathError{Op: "lstat", Path: path, Err: err}
	}
	return time.Unix(stat.Ctim.Unix()), nil
}
