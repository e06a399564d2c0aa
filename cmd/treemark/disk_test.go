//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Lines for sh that spoil the directory $1. A tmpfs gives the system's own error, even to root.
const (
	fullDisk     = `mount -t tmpfs -o size=4k tmpfs "$1" && head -c 4096 /dev/zero >"$1/filler"`
	readOnlyDisk = `mount --bind "$1" "$1" && mount -o remount,bind,ro "$1"`
)

func newDiskVictim(t *testing.T) *victim {
	if exec.Command("unshare", "-Urm", "mount", "-t", "tmpfs", "tmpfs", t.TempDir()).Run() != nil {
		t.Skip("it needs a mount namespace of its own")
	}
	v := newVictim(t)
	v.Write("treemark.toml", fixingConfig+"[checks.data]\nrun = '! grep BAD data.txt'\n")
	v.Git("add", "treemark.toml")
	return v
}

// onSpoiltDisk runs treemark with a directory spoilt for it alone. The user's work must stay as it is.
func (v *victim) onSpoiltDisk(spoil, dir, line string) (code int, output string) {
	v.t.Helper()
	dir = filepath.Join(v.Dir, dir)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		v.t.Fatal(err)
	}
	before := v.state()
	cmd := v.Command("unshare", "-Urm", "sh", "-c", spoil+" || exit 99; exec treemark "+line, "sh", dir)
	out, _ := cmd.CombinedOutput()
	if diff := cmp.Diff(before, v.state()); diff != "" {
		v.t.Fatalf("%q with %s spoilt changed the user's work:\n%s\n%s", line, dir, diff, out)
	}
	return cmd.ProcessState.ExitCode(), string(out)
}

// TestUnwritableStore wants the right verdict all the same, and a note that it was not stored.
func TestUnwritableStore(t *testing.T) {
	v := newDiskVictim(t)
	v.expect(0, "ci")
	for _, spoil := range []string{fullDisk, readOnlyDisk} {
		for want, word := range []string{"good", "BAD"} {
			v.Write("data.txt", word+spoil)
			code, output := v.onSpoiltDisk(spoil, ".git/treemark", "ci")
			if code != want || !strings.Contains(output, "could not be stored") {
				t.Errorf("after `%s`, ci ended with %d, want %d and a note:\n%s", spoil, code, want, output)
			}
			if code, output = v.onSpoiltDisk(spoil, ".git/treemark-log", "ci --force"); code != want {
				t.Errorf("with no room for the log, ci ended with %d, want %d:\n%s", code, want, output)
			}
			v.expect(want, "ci")
		}
	}
}

// TestFullDisk wants an error, and neither a pass nor half of a fix.
func TestFullDisk(t *testing.T) {
	v := newDiskVictim(t)
	v.Write("data.txt", "BAD")
	v.Write("a.txt", "typo\n")
	v.Git("add", "data.txt", "a.txt")
	for _, spoil := range []string{fullDisk, readOnlyDisk} {
		for _, dir := range []string{"../home/.cache/treemark", "../home/treemark-tmp"} {
			// It may find room elsewhere, and then has the true verdict.
			if code, output := v.onSpoiltDisk(spoil, dir, "ci"); code != 2 && !strings.Contains(output, "BAD") {
				t.Errorf("after `%s` on %s, ci ended with %d:\n%s", spoil, dir, code, output)
			}
		}
	}
	for _, line := range []string{"fix", "fix --staged", "hook pre-commit"} {
		if code, output := v.onSpoiltDisk(fullDisk, ".git/treemark-undo", line); code != 2 {
			t.Errorf("with no room for a copy, %q ended with %d, want 2:\n%s", line, code, output)
		}
	}
	v.expect(0, "fix", "--staged")
	v.expect(1, "ci")
	v.expect(0, "clean") // A snapshot may have found room outside the test's directory.
}
