// Package shims installs and removes the scripts by which git calls Treemark.
package shims

import (
	_ "embed"
	"fmt"
	"os"
	"runtime"
	"strings"
)

const (
	// ChainedSuffix marks a hook that was there before the shim, and is called by it.
	ChainedSuffix = ".before-treemark"
	// SubjectFlag is a file in a worktree's git directory. It tells the commit-msg shim that subjects are linted.
	SubjectFlag = "treemark-conventional"
)

// Names lists the hooks that are installed.
func Names() []string {
	return []string{"pre-commit", "pre-merge-commit", "commit-msg", "post-commit", "pre-push"}
}

// Runnable reports whether git would run the file at path as a hook.
func Runnable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && (info.Mode()&0o111 != 0 || runtime.GOOS == "windows")
}

//go:embed shim.sh
var shimTemplate string

// idleExit ends a shim unless a key is in treemark.toml or a file exists. In
// most repositories two of a commit's three hooks have nothing to do, and
// starting Treemark to learn that would triple what it adds to a commit.
const idleExit = `wanted=
[ -f treemark.toml ] && while read -r line || [ -n "$line" ]; do
	case $line in "#"*) ;; *%s*) wanted=1 ;; esac
done <treemark.toml
[ -n "$wanted" ] || [ -e "$0` + ChainedSuffix + `" ] %s|| exit 0
`

// shimFor returns the script of a hook, before it is sealed.
func shimFor(name string) string {
	var idle string
	switch name {
	case "commit-msg":
		idle = fmt.Sprintf(idleExit, "conventional", `|| [ -e "${1%/*}/`+SubjectFlag+`" ] `)
	case "post-commit":
		idle = fmt.Sprintf(idleExit, "on_commit", "")
	}
	return strings.NewReplacer("HOOK", name, "IDLE\n", idle).Replace(shimTemplate)
}
