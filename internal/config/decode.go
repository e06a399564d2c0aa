package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// LayerTables lists the top-level tables that the core leaves to the optional layer for agents.
func LayerTables() []string { return []string{"agent", "review", "reviewers"} }

func isLayerTable(name string) bool { return slices.Contains(LayerTables(), name) }

// DecodeLayer reads the [LayerTables] into their owner's struct.
func DecodeLayer[T any](c *Config, into *T) error {
	if !c.hasLayerTables {
		return nil
	}
	_, err := decode(c.source, into, func(name string) bool { return !isLayerTable(name) })
	return err
}

// decode refuses unknown keys, but for those under a top-level name that is
// another's. It reports whether there were any of those.
func decode[T any](source string, into *T, isAnothers func(name string) bool) (foundOthers bool, err error) {
	if source == "" {
		return false, nil
	}
	err = toml.NewDecoder(strings.NewReader(source)).DisallowUnknownFields().Decode(into)
	if err == nil {
		return false, nil
	}
	unknown, ok := errors.AsType[*toml.StrictMissingError](err)
	if !ok {
		return false, describe(reflect.TypeFor[T](), err, source)
	}
	for _, fault := range unknown.Errors {
		key := fault.Key()
		if isAnothers(key[0]) {
			continue
		}
		message := fmt.Sprintf("unknown key %q", strings.Join(key, "."))
		_, known := follow(reflect.TypeFor[T](), key)
		if top, _ := follow(reflect.TypeFor[T](), key[:1]); top == nil {
			known = append(known, LayerTables()...)
		}
		if len(known) > 0 {
			message += ": use one of " + strings.Join(known, ", ")
		}
		line, _ := fault.Position()
		return false, &Error{line, message}
	}
	return true, nil
}

// describe puts the decoder's error in the user's terms.
func describe(root reflect.Type, err error, source string) error {
	fault, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return &Error{1, strings.TrimPrefix(err.Error(), "toml: ")}
	}
	line, _ := fault.Position()
	message := strings.TrimPrefix(fault.Error(), "toml: ")
	if want, _ := follow(root, fault.Key()); want != nil && len(fault.Key()) > 0 && strings.HasPrefix(message, "cannot ") {
		message = fmt.Sprintf("%s must be %s", strings.Join(fault.Key(), "."), typeName(want))
	}
	if lines := strings.Split(source, "\n"); line <= len(lines) && strings.ContainsAny(lines[line-1], "\u00a0“”‘’") {
		message += " (the line holds a no-break space or curly quotes, as pasted text often does: type plain ones)"
	}
	return &Error{line, message}
}

// follow walks a key through a struct. It returns the type at its end, or else
// the keys that are known where it goes astray.
func follow(root reflect.Type, key []string) (at reflect.Type, known []string) {
	at = root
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

// HasLayerTables reports whether the file has one of the [LayerTables].
func (c *Config) HasLayerTables() bool { return c.hasLayerTables }
