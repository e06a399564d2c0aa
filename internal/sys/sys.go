// Package sys holds what Treemark needs from the operating system: process
// groups, file locks, change times and the cache directory. The differences
// between Unix and Windows live here.
package sys

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"time"
)

// grace is how long a process group has between the request to stop and the
// kill. It is well below the five seconds that Mage allows a target.
const grace = 2 * time.Second

// Command is exec.CommandContext for a process that leads a group of its own,
// so that cancelling ctx stops its children too. Start it with [Run].
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	Detach(cmd)
	cmd.Cancel = func() error { return stopGroup(cmd.Process) }
	cmd.WaitDelay = grace
	return cmd
}

// Run runs a [Command] and then kills whatever is left of its group.
func Run(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	return Wait(cmd)
}

// Wait is the second half of [Run], for a [Command] that has been started.
// The command is also stopped if this process dies meanwhile.
func Wait(cmd *exec.Cmd) error {
	_, err := WaitHeld(cmd)
	return err
}

// WaitHeld is [Wait] that also reports whether the command succeeded and left
// a background process holding its output open.
func WaitHeld(cmd *exec.Cmd) (outputHeld bool, err error) {
	defer stopIfOrphaned(cmd.Process)()
	err = cmd.Wait()
	killGroup(cmd.Process)
	if errors.Is(err, exec.ErrWaitDelay) {
		return true, nil
	}
	return false, err
}

// Batches splits args into runs that each fit on a command line beside env.
func Batches(args, env []string) [][]string {
	room := argumentRoom(env)
	var batches [][]string
	start, used := 0, 0
	for i, arg := range args {
		size := len(arg) + 9 // its terminator and its pointer
		if used+size > room && i > start {
			batches = append(batches, args[start:i])
			start, used = i, 0
		}
		used += size
	}
	if start < len(args) {
		batches = append(batches, args[start:])
	}
	return batches
}

// A Lock is an exclusive lock on a file. The system frees it when the last
// process that holds it ends, so a kill leaves nothing to clean up.
type Lock struct{ file *os.File }

// ErrLocked means that another process holds the lock.
var ErrLocked = errors.New("locked by another process")

// TryLock locks the file at path, creating it if needed. It never waits.
func TryLock(path string) (*Lock, error) {
	for {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return nil, err
		}
		if err := lockFile(file); err != nil {
			_ = file.Close()
			return nil, err
		}
		// The last holder may have removed the file since we opened it.
		locked, err := file.Stat()
		if err != nil {
			_ = file.Close()
			return nil, err
		}
		if named, err := os.Stat(path); err == nil && os.SameFile(locked, named) {
			return &Lock{file}, nil
		}
		_ = file.Close()
	}
}

// Remove frees the lock and removes its file.
func (l *Lock) Remove() {
	err := os.Remove(l.file.Name())
	l.Unlock()
	if err != nil && runtime.GOOS == "windows" {
		_ = os.Remove(l.file.Name()) // Windows removes only a file that nobody has open.
	}
}

// Unlock frees the lock, even if a child that shares it is still running.
func (l *Lock) Unlock() {
	unlockFile(l.file)
	_ = l.file.Close()
}
