package config

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/internal/glob"
)

// maxSize is far above any real configuration.
const maxSize = 1 << 20

// Parse reads the text of a treemark.toml. Empty text gives the defaults.
// A fault is returned as an [*Error].
func Parse(text string) (*Config, error) {
	if len(text) > maxSize {
		return nil, &Error{1, "the file is larger than 1 MiB: move long commands into scripts"}
	}
	if strings.Contains(text, "\x00") {
		return nil, &Error{1, "the file is not UTF-8 text: save it as UTF-8"}
	}
	c := &Config{source: strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")}
	if c.source != "" {
		if err := toml.NewDecoder(strings.NewReader(c.source)).DisallowUnknownFields().Decode(c); err != nil {
			return nil, describe(err, c.source)
		}
	}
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
		c.Checks = map[string]Check{}
	}
	for _, b := range builtIns() {
		if check, named := c.Checks[b.name]; named || !b.optional {
			check.Tier = cmp.Or(check.Tier, b.tier)
			c.Checks[b.name] = check
		}
	}
	for name, check := range c.Checks {
		check.Tier = cmp.Or(check.Tier, Verify)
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

// describe puts the decoder's error in the user's terms.
func describe(err error, source string) error {
	if strict, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := strict.Errors[0].Position()
		key := strict.Errors[0].Key()
		message := fmt.Sprintf("unknown key %q", strings.Join(key, "."))
		if _, known := follow(key); len(known) > 0 {
			message += ": use one of " + strings.Join(known, ", ")
		}
		return &Error{line, message}
	}
	fault, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return &Error{1, strings.TrimPrefix(err.Error(), "toml: ")}
	}
	line, _ := fault.Position()
	message := strings.TrimPrefix(fault.Error(), "toml: ")
	if want, _ := follow(fault.Key()); want != nil && len(fault.Key()) > 0 && strings.HasPrefix(message, "cannot ") {
		message = fmt.Sprintf("%s must be %s", strings.Join(fault.Key(), "."), typeName(want))
	}
	if lines := strings.Split(source, "\n"); line <= len(lines) && strings.ContainsAny(lines[line-1], "\u00a0“”‘’") {
		message += " (the line holds a no-break space or curly quotes, as pasted text often does: type plain ones)"
	}
	return &Error{line, message}
}

// follow walks a key through Config. It returns the type at its end, or else
// the keys that are known where it goes astray.
func follow(key []string) (at reflect.Type, known []string) {
	at = reflect.TypeFor[Config]()
	for _, part := range key {
		for at.Kind() == reflect.Pointer || at.Kind() == reflect.Slice {
			at = at.Elem()
		}
		if at.Kind() == reflect.Map {
			at = at.Elem()
			continue
		}
		if at.Kind() != reflect.Struct {
			return nil, nil
		}
		var next reflect.Type
		known = nil
		for _, field := range reflect.VisibleFields(at) {
			if name := field.Tag.Get("toml"); name == part {
				next = field.Type
			} else if name != "" {
				known = append(known, name)
			}
		}
		if at = next; at == nil {
			return nil, known
		}
	}
	return at, nil
}

func typeName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return typeName(t.Elem())
	case reflect.Slice:
		return "a list in [brackets], each item " + typeName(t.Elem())
	case reflect.String:
		return `a "quoted" string`
	case reflect.Bool:
		return "true or false"
	case reflect.Struct, reflect.Map:
		return "a table"
	default:
		return "a number"
	}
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
