package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/shell"
)

// A Place is a key of the configuration, at which faults can be reported.
// Only the first fault is kept.
type Place struct {
	config *Config
	key    []string
	first  **Error
}

// At returns the place of a key below this one.
func (p Place) At(key ...string) Place {
	p.key = slices.Concat(p.key, key)
	return p
}

// Fail reports a fault here.
func (p Place) Fail(message string) {
	if *p.first == nil {
		*p.first = p.config.ErrorAt(p.key, message)
	}
}

// Globs requires sound patterns.
func (p Place) Globs(patterns []string) {
	for _, pattern := range patterns {
		if problem := glob.Problem(pattern); problem != "" {
			p.Fail(fmt.Sprintf("bad glob %q: %s", pattern, problem))
		}
	}
}

// OneOf requires one of some values.
func (p Place) OneOf(value string, allowed ...string) {
	if !slices.Contains(allowed, value) {
		p.Fail(fmt.Sprintf("%q is unknown: use one of %s", value, strings.Join(allowed, ", ")))
	}
}

// InTree requires a path inside the repository.
func (p Place) InTree(path string) {
	if !filepath.IsLocal(path) || strings.Contains(path, `\`) {
		p.Fail(fmt.Sprintf("%q must be a path inside the repository, from its root, with forward slashes", path))
	}
}

// Name requires a name that is safe as a word in a command or a workflow.
func (p Place) Name(name string) {
	unsafe := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && !strings.ContainsRune("-_.:", r)
	}
	if name == "" || name[0] == '-' || strings.ContainsFunc(name, unsafe) {
		p.Fail("a name holds only letters, digits and - _ . :, and does not start with a dash")
	}
}

// Duration requires a duration, or "".
func (p Place) Duration(value string) {
	if limit, err := time.ParseDuration(value); value != "" && (err != nil || limit <= 0) {
		p.Fail(fmt.Sprintf(`%q is not a duration: write one such as "90s" or "10m"`, value))
	}
}

// Command requires a line for sh, or "".
func (p Place) Command(line string) {
	if line == "" {
		return
	}
	if _, err := shell.Parse(line); err != nil {
		p.Fail("not a line for sh: " + err.Error())
	}
}

// Class requires the name of a class.
func (p Place) Class(name string) { p.OneOf(name, p.config.Classes.Names()...) }

// Root returns the place of the whole file, with no fault yet.
func (c *Config) Root() Place { return Place{config: c, first: new(*Error)} }

// Err returns the first fault that was reported at any place of this root's.
func (p Place) Err() error {
	if *p.first == nil {
		return nil
	}
	return *p.first
}
