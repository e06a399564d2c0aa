//go:build unix

package sys

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// watchdogScript reads lists of sessions until its input ends, which means that
// Treemark has. It then stops those of the last list.
const watchdogScript = `while read -r line; do sessions=$line; done
[ -n "$sessions" ] || exit 0
signal() { for s in $sessions; do pkill "-$1" -s "$s" || kill "-$1" "-$s"; done; }
signal TERM; sleep 2; signal KILL`

// A watchdog outlives this process however that ends: by SIGKILL, or under
// `mage -t`, which exits without waiting for a target to clean up.
var watchdog struct {
	sync.Mutex
	input    io.Writer
	sessions []string
}

// stopIfOrphaned has a process's session stopped if we die before calling release.
func stopIfOrphaned(p *os.Process) (release func()) {
	session := strconv.Itoa(p.Pid)
	updateWatchdog(func(sessions []string) []string { return append(sessions, session) })
	return func() {
		updateWatchdog(func(sessions []string) []string {
			return slices.DeleteFunc(sessions, func(other string) bool { return other == session })
		})
	}
}

func updateWatchdog(change func([]string) []string) {
	watchdog.Lock()
	defer watchdog.Unlock()
	if watchdog.input == nil {
		watchdog.input = startWatchdog()
	}
	watchdog.sessions = change(watchdog.sessions)
	fmt.Fprintln(watchdog.input, strings.Join(watchdog.sessions, " "))
}

func startWatchdog() io.Writer {
	cmd := exec.Command("/bin/sh", "-c", watchdogScript)
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	Detach(cmd)
	input, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		return io.Discard
	}
	return input
}
