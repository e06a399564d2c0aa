package shell

import (
	"slices"
	"strings"
)

// A Syntax says how a program reads its arguments.
type Syntax struct {
	// Options lists them as in "force|f message|m= gpg-sign|S?". A final "="
	// takes a value, and "?" takes one only if it is attached. An option goes by
	// its first name. One that is not listed takes no value.
	Options string
	// Ordered means that the first operand ends the options.
	Ordered bool
	// Abbreviated accepts the start of a long name, as git and getopt do. A
	// start that several share means the first, so list the harmful ones first.
	Abbreviated bool
}

// Options is what a program makes of its arguments.
type Options struct {
	Operands []string
	// Dashes is how many operands came before "--", or -1 if there was none.
	Dashes int

	given []option
}

type option struct {
	name, value string
	off         bool // --no-NAME, or --NAME=false
}

// Has reports whether any of these options is in force.
func (o Options) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return len(o.Values(name)) > 0 })
}

// Values returns an option's value for each time that it is given.
func (o Options) Values(name string) (values []string) {
	for _, given := range o.given {
		if given.name == name && given.off {
			values = nil
		} else if given.name == name {
			values = append(values, given.value)
		}
	}
	return values
}

// Value returns an option's last value, or "".
func (o Options) Value(name string) string {
	if values := o.Values(name); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// Parse reads arguments. Short options may be bundled.
func (s Syntax) Parse(args []string) Options {
	o := Options{Dashes: -1}
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		switch {
		case arg == "--":
			o.Dashes = len(o.Operands)
			fallthrough
		case arg == "--end-of-options":
			o.Operands, args = append(o.Operands, args...), nil
		case strings.HasPrefix(arg, "--"):
			args = s.long(&o, arg[2:], args)
		case len(arg) > 1 && arg[0] == '-':
			args = s.short(&o, arg[1:], args)
		case s.Ordered:
			o.Operands, args = append([]string{arg}, args...), nil
		default:
			o.Operands = append(o.Operands, arg)
		}
	}
	return o
}

// How an option takes a value.
const (
	takesValue    = "="
	takesAttached = "?"
)

// find returns the first name of an option that has a matching name, and how it takes a value.
func (s Syntax) find(matches func(name string) bool) (name, takes string) {
	for entry := range strings.FieldsSeq(s.Options) {
		list := strings.TrimRight(entry, takesValue+takesAttached)
		if names := strings.Split(list, "|"); slices.ContainsFunc(names, matches) {
			return names[0], entry[len(list):]
		}
	}
	return "", ""
}

func (s Syntax) findLong(typed string) (name, takes string, off bool) {
	matchers := []func(name, typed string) bool{func(name, typed string) bool { return name == typed }}
	if s.Abbreviated {
		matchers = append(matchers, strings.HasPrefix)
	}
	opposite, isNegation := strings.CutPrefix(typed, "no-")
	if !isNegation {
		opposite = "no-" + typed // as --verify undoes --no-verify
	}
	for _, matches := range matchers {
		if name, takes = s.find(func(name string) bool { return len(name) > 1 && matches(name, typed) }); name != "" {
			return name, takes, false
		}
		if name, _ = s.find(func(name string) bool { return len(name) > 1 && matches(name, opposite) }); name != "" {
			return name, "", true
		}
	}
	return typed, "", false
}

func (s Syntax) long(o *Options, arg string, rest []string) []string {
	typed, value, attached := strings.Cut(arg, "=")
	name, takes, off := s.findLong(typed)
	if takes == takesValue && !attached && len(rest) > 0 {
		value, rest = rest[0], rest[1:]
	}
	o.given = append(o.given, option{name, value, off || takes == "" && attached && isFalse(value)})
	return rest
}

func (s Syntax) short(o *Options, letters string, rest []string) []string {
	for ; letters != ""; letters = letters[1:] {
		name, takes := s.find(func(name string) bool { return name == letters[:1] })
		if name == "" {
			name = letters[:1]
		}
		value, assigned := strings.CutPrefix(letters[1:], "=")
		if takes == "" && !assigned {
			o.given = append(o.given, option{name: name})
			continue
		}
		if takes == takesValue && len(letters) == 1 && len(rest) > 0 {
			value, rest = rest[0], rest[1:]
		}
		o.given = append(o.given, option{name, value, takes == "" && isFalse(value)})
		break
	}
	return rest
}

// isFalse reads the value of a flag as gh does.
func isFalse(value string) bool {
	return slices.Contains([]string{"false", "f", "0"}, strings.ToLower(value))
}
