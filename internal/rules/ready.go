package rules

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// debugLeftovers holds what debugging leaves behind in each language, by extension.
type debugLeftovers map[string]language

type language struct {
	leftover linePattern
	// inert matches the strings and comments that begin and end on one
	// line. Its first group, if it has one, is what stands before them.
	inert *regexp.Regexp
}

func newDebugLeftovers() debugLeftovers {
	const doubleQuoted, singleQuoted, cComment = `"(?:\\.|[^"\\])*"`, `'(?:\\.|[^'\\])*'`, `//.*|/\*.*?\*/|^\s*\*\s.*`
	script := language{
		newLinePattern(`\bconsole\.log\s*\(|(^|[\s;{)])debugger\s*(;|}|$)`),
		regexp.MustCompile(`(^|[^=])(` + doubleQuoted + `|` + singleQuoted + `)|` + cComment), // not an attribute, as in onclick="…"
	}
	python := language{
		newLinePattern(`\b(import|from)\s+([\w.]+\s*,\s*)*i?pdb\b|\bi?pdb\.set_trace\s*\(|(^\s*|[^\w.\s]\s*)breakpoint\s*\(`),
		regexp.MustCompile(doubleQuoted + `|` + singleQuoted + `|#.*`),
	}
	rust := language{newLinePattern(`\bdbg!\s*[(\[{]`), regexp.MustCompile(`'\\?"'|` + doubleQuoted + `|//.*|/\*.*?\*/`)}
	all := debugLeftovers{".py": python, ".pyw": python, ".rs": rust}
	for extension := range strings.FieldsSeq(".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .astro .html") {
		all[extension] = script
	}
	return all
}

func (d debugLeftovers) understands(file string) bool {
	_, known := d[path.Ext(file)]
	return known
}

func (d debugLeftovers) find(f *file) []int {
	lang := d[path.Ext(f.path)]
	return slices.DeleteFunc(lang.leftover.find(f), func(number int) bool {
		return !lang.leftover.MatchString(lang.inert.ReplaceAllString(f.line(number), "${1} "))
	})
}

// ownerlessTodos finds the word TODO in a comment, or at the start of a line,
// with no name after it. The call context.TODO() is not one.
func ownerlessTodos() func(*file) []int {
	todo := newLinePattern(`(^[^\w"'` + "`" + `]*|(//|#|/\*|<!--|--|;|%|"""|''')(.*[^\w."'` + "`" + `])?)TODO($|[^\w.]|\.(\s|$))`)
	owned := regexp.MustCompile(`TODO(\s?\([^)\s][^)]*\)|:?\s*@\S)`)
	return func(f *file) []int {
		return slices.DeleteFunc(todo.find(f), func(number int) bool {
			return !todo.MatchString(owned.ReplaceAllString(f.line(number), ""))
		})
	}
}
