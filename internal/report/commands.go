package report

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/setup/pin"
	"github.com/treemark/treemark/internal/setup/shims"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/internal/sys"
)

// Commands spells Treemark's commands so that this user can run them. Someone
// who came through Mage may have no treemark on PATH. The zero value changes nothing.
type Commands struct {
	Engine *engine.Engine
	// Mage means that the user has just run a Mage target.
	Mage bool
}

// Spell rewrites a command that starts with "treemark", and whose arguments hold no spaces.
func (c Commands) Spell(command string) string {
	rest, isOurs := strings.CutPrefix(command, "treemark ")
	if !isOurs {
		return command
	}
	words := strings.Fields(rest)
	targets := []string{"verify", "ci", "test", "log", "watch", "fix", "classify", "status", "install"}
	if !c.Mage || len(words) == 0 || !slices.Contains(targets, words[0]) {
		return c.program() + " " + rest
	}
	spelt := c.mage() + " " + words[0]
	for _, word := range words[1:] {
		if strings.HasPrefix(word, "--") {
			spelt += " " + word[1:]
		} else {
			spelt += "=" + word
		}
	}
	return spelt
}

// Within is [Commands.Spell] for each command that a message has in backquotes.
func (c Commands) Within(message string) string {
	if !strings.Contains(message, "`treemark ") {
		return message
	}
	return regexp.MustCompile("`treemark [^`\n]+`").ReplaceAllStringFunc(message, func(quoted string) string {
		return "`" + c.Spell(strings.Trim(quoted, "`")) + "`"
	})
}

// Test returns the command that runs the tests of some packages that match a pattern. Each part may be empty.
func (c Commands) Test(packages []string, pattern string, flags []string) string {
	var words []string
	if c.Mage {
		words = []string{c.mage(), "test"}
		for _, flag := range [][2]string{
			{"-packages=", strings.Join(packages, ",")}, {"-run=", pattern}, {"-flags=", strings.Join(flags, " ")},
		} {
			if flag[1] != "" {
				words = append(words, flag[0]+shell.Quote(flag[1]))
			}
		}
		return strings.Join(words, " ")
	}
	words = slices.Clone(packages)
	if pattern != "" {
		words = append(words, "--run", pattern)
	}
	if len(flags) > 0 {
		words = slices.Concat(words, []string{"--"}, flags)
	}
	command := c.program() + " test"
	for _, word := range words {
		command += " " + shell.Quote(word)
	}
	return command
}

// program is "treemark" if that is on PATH, and else the copy that the hooks call.
func (c Commands) program() string {
	if _, err := exec.LookPath("treemark"); err == nil || c.Engine == nil {
		return "treemark"
	}
	installed := shims.Binary(c.Engine.Repo)
	if !sys.Exists(installed) {
		return "treemark"
	}
	return shell.Quote(filepath.ToSlash(installed))
}

// mage is how Mage is started at the root.
func (c Commands) mage() string {
	var pinned pin.Pin
	if c.Engine != nil {
		pinned, _ = pin.Find(c.Engine.Repo.Root) // Mage has just been built from it.
	}
	if _, err := exec.LookPath("mage"); err == nil && pinned.Dir != pin.OwnDir {
		return "mage"
	}
	return pinned.Go() + " tool mage"
}
