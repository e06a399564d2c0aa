package githooks

import (
	_ "embed"
	"fmt"
	"strings"
)

//go:embed shim.sh
var shimTemplate string

// idleExit ends a shim unless a key is in treemark.toml or a file exists. In
// most repositories two of a commit's three hooks have nothing to do, and
// starting Treemark to learn that would triple what it adds to a commit.
const idleExit = `wanted=
[ -f treemark.toml ] && while read -r line || [ -n "$line" ]; do
	case $line in "#"*) ;; *%s*) wanted=1 ;; esac
done <treemark.toml
[ -n "$wanted" ] || [ -e "$0` + keptSuffix + `" ] %s|| exit 0
`

// shimFor returns the script of a hook, before it is sealed.
func shimFor(name string) string {
	var idle string
	switch name {
	case "commit-msg":
		idle = fmt.Sprintf(idleExit, "conventional", `|| [ -e "${1%/*}/`+subjectFlagName+`" ] `)
	case "post-commit":
		idle = fmt.Sprintf(idleExit, "on_commit", "")
	}
	return strings.NewReplacer("HOOK", name, "IDLE\n", idle).Replace(shimTemplate)
}
