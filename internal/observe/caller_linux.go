//go:build linux && (amd64 || arm64)

package observe

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A call is one system call that waits for us. Its methods read its arguments, by
// their position, out of the calling process. They give "" for what cannot be read.
type call struct {
	*notification
	recorder *recorder
}

// proc returns a path under the caller's directory in /proc.
func (c call) proc(name string) string { return procPath(int(c.thread), name) }

// failed notes that something of the caller could not be read. That leaves a hole in
// the trace, unless the caller has died or the call is going to fail as well.
func (c call) failed(err error) {
	if !errors.Is(err, unix.ESRCH) && !errors.Is(err, unix.EFAULT) && !errors.Is(err, unix.ENOENT) &&
		!errors.Is(err, unix.EBADF) {
		c.recorder.hide("one of its processes cannot be inspected")
	}
}

// memory returns up to size bytes at an address. They last until the next read.
func (c call) memory(address uint64, size int) []byte {
	buffer := c.recorder.buffer[:min(size, len(c.recorder.buffer))]
	if len(buffer) == 0 {
		return nil
	}
	local := []unix.Iovec{{Base: &buffer[0], Len: uint64(len(buffer))}}
	remote := []unix.RemoteIovec{{Base: uintptr(address), Len: len(buffer)}}
	count, err := unix.ProcessVMReadv(int(c.thread), local, remote, 0)
	if err != nil {
		c.failed(err)
		return nil
	}
	return buffer[:count]
}

// word returns the number that an argument points to.
func (c call) word(position int) uint64 {
	if data := c.memory(c.args[position], 8); len(data) == 8 {
		return binary.NativeEndian.Uint64(data)
	}
	return 0
}

func (c call) text(position int) string {
	const usual = 256 // Most paths are short, and less is quicker to copy.
	for _, size := range [...]int{usual, unix.PathMax} {
		if text, _, ended := bytes.Cut(c.memory(c.args[position], size), []byte{0}); ended {
			return string(text)
		}
	}
	return ""
}

// path returns the absolute form of a path that is relative to the caller's directory.
func (c call) path(position int) string { return c.absolute(c.text(position)) }

func (c call) absolute(path string) string {
	if path == "" || path[0] == '/' {
		return path
	}
	return below(c.link("cwd"), path)
}

// pathAt returns the absolute form of a path that is relative to a descriptor.
func (c call) pathAt(dirPosition, position int) string {
	path := c.text(position)
	if path == "" || path[0] == '/' || int32(c.args[dirPosition]) == unix.AT_FDCWD {
		return c.absolute(path)
	}
	return below(c.descriptor(dirPosition), path)
}

// below does not clean the path, since ".." after a link must not be cut short.
func below(dir, path string) string {
	if dir == "" {
		return ""
	}
	return dir + "/" + path
}

// descriptor returns the path that a descriptor is open on.
func (c call) descriptor(position int) string {
	return c.link("fd/" + strconv.Itoa(int(int32(c.args[position]))))
}

func (c call) link(name string) string {
	size, err := unix.Readlink(c.proc(name), c.recorder.buffer[:])
	if err != nil {
		c.failed(err)
		return ""
	}
	if size == 0 || c.recorder.buffer[0] != '/' {
		return "" // a pipe or the like
	}
	return string(c.recorder.buffer[:size])
}

// status returns a number from the caller's status, such as "PPid", or 0.
func (c call) status(field string) int {
	text, _ := os.ReadFile(c.proc("status"))
	_, rest, _ := strings.Cut(string(text), "\n"+field+":")
	line, _, _ := strings.Cut(rest, "\n")
	number, _ := strconv.Atoi(strings.TrimSpace(line))
	return number
}

// socket returns a copy of the caller's descriptor, to be closed.
func (c call) socket(position int) (int, error) {
	process, err := unix.PidfdOpen(c.status("Tgid"), 0)
	if err != nil {
		return 0, err
	}
	defer func() { _ = unix.Close(process) }()
	return unix.PidfdGetfd(process, int(int32(c.args[position])), 0)
}

// A role is what a process is, as far as that changes the meaning of what it uses in the tree.
type role int

const (
	anyProgram role = iota
	goCommand
	gitCommand
	// gitDescribe is `git describe`, which lists all the refs and uses only the tags.
	gitDescribe
	// gitStamping is git as the go command starts it, to stamp a binary with its commit.
	gitStamping
	// gitForHookRunner is git as prek and pre-commit start it, to see whether a hook changed a file.
	// Such a change fails the check anyway.
	gitForHookRunner
)

func (c call) role() role {
	switch programOf(int(c.thread)) {
	case "go":
		return goCommand
	case "git":
		return c.gitRole()
	}
	return anyProgram
}

func (c call) gitRole() role {
	// The go command also starts git for a //go:generate line.
	parent := c.status("PPid")
	if programOf(parent) == "go" && !strings.Contains(commandLine(parent), "\x00generate\x00") {
		return gitStamping
	}
	_, args, _ := strings.Cut(commandLine(int(c.thread)), "\x00")
	if strings.HasPrefix(args, "describe\x00") && !strings.Contains(args, "--all") {
		return gitDescribe
	}
	if strings.Contains(args, "\x00--no-ext-diff\x00--no-textconv\x00--ignore-submodules\x00") && isHookRunner(parent) {
		return gitForHookRunner
	}
	return gitCommand
}

func isHookRunner(process int) bool {
	return programOf(process) == "prek" || strings.Contains(commandLine(process), "pre-commit\x00run\x00")
}

func programOf(process int) string {
	program, _ := os.Readlink(procPath(process, "exe"))
	return filepath.Base(program)
}

// commandLine ends each argument with a NUL.
func commandLine(process int) string {
	line, _ := os.ReadFile(procPath(process, "cmdline"))
	return string(line)
}

func procPath(process int, name string) string { return "/proc/" + strconv.Itoa(process) + "/" + name }
