package config

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/glob"
)

// maxSize is far above any real configuration.
const maxSize = 1 << 20

// Parse reads the text of a treemark.toml. Empty text gives the defaults.
// A fault is returned as an [*Error].
func Parse(text string, catalogue Catalogue) (*Config, error) {
	if len(text) > maxSize {
		return nil, &Error{1, "the file is larger than 1 MiB: move long commands into scripts"}
	}
	if strings.Contains(text, "\x00") {
		return nil, &Error{1, "the file is not UTF-8 text: save it as UTF-8"}
	}
	c := &Config{source: strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")}
	if err := c.checkMinVersion(ProgramVersion); err != nil {
		return nil, err
	}
	var err error
	if c.hasLayerTables, err = decode(c.source, c, isLayerTable); err != nil {
		return nil, err
	}
	c.builtIns = catalogue(c)
	c.fillDefaults()
	if err := c.validate(); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Config) fillDefaults() {
	if c.Classes == nil {
		c.Classes = classify.Rules{}
	}
	if docs := c.Classes[classify.Docs]; docs.Include == nil {
		docs.Include = classify.DefaultDocs().Include
		c.Classes[classify.Docs] = docs
	}
	if c.Checks == nil {
		c.Checks = map[string]checks.Settings{}
	}
	for _, builtIn := range c.builtIns {
		if check, named := c.Checks[builtIn.Name]; named || !builtIn.Optional {
			check.Tier = cmp.Or(check.Tier, builtIn.Tier)
			c.Checks[builtIn.Name] = check
		}
	}
	for name, check := range c.Checks {
		check.Tier = cmp.Or(check.Tier, checks.Verify)
		if check.Dir != "" {
			check.Dir = glob.Clean(check.Dir)
		}
		c.Checks[name] = check
	}
	for i, dir := range c.Modules {
		c.Modules[i] = glob.Clean(dir)
	}
	c.Hooks.PrePush = cmp.Or(c.Hooks.PrePush, PrePushRun)
}

// ErrorAt returns a fault located at a key, such as {"checks", "e2e", "dir"},
// or at the nearest table around it that the file has.
func (c *Config) ErrorAt(key []string, message string) *Error {
	var parser unstable.Parser
	parser.Reset([]byte(c.source))
	line, depth := 1, 0
	var table []string
	for parser.NextExpression() {
		node := parser.Expression()
		var here []string
		if node.Kind == unstable.KeyValue {
			here = slices.Clone(table)
		}
		var start int
		for parts := node.Key(); parts.Next(); {
			here = append(here, string(parts.Node().Data))
			start = int(parts.Node().Raw.Offset)
		}
		if node.Kind != unstable.KeyValue {
			table = here
		}
		shared := min(len(here), len(key))
		if shared > depth && slices.Equal(here[:shared], key[:shared]) {
			line, depth = 1+strings.Count(c.source[:start], "\n"), shared
		}
	}
	return &Error{line, strings.Join(key, ".") + ": " + message}
}

// OnDisk reads the configuration as it is saved in the working tree at root,
// without running git. With no file it returns the defaults.
func OnDisk(root string, catalogue Catalogue) (*Config, error) {
	text, err := os.ReadFile(filepath.Join(root, FileName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return Parse(string(text), catalogue)
}
