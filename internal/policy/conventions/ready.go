package conventions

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
	// line. Its first group, if it has one, is text to keep.
	inert *regexp.Regexp
}

func newDebugLeftovers() debugLeftovers {
	const doubleQuoted, singleQuoted, cComment = `"(?:\\.|[^"\\])*"`, `'(?:\\.|[^'\\])*'`, `//.*|/\*.*?\*/|^\s*\*\s.*`
	const inScript = doubleQuoted + `|` + singleQuoted + `|` + cComment + "|`[^`]*`"
	leftover := newLinePattern(`\bconsole\.log\s*\(|(^|[\s;{)])debugger\s*(;|}|$)`)
	script := language{leftover, regexp.MustCompile(inScript)}
	// An attribute, as in onclick="…", may hold code.
	markup := language{leftover, regexp.MustCompile(`(=` + doubleQuoted + `|=` + singleQuoted + `)|` + inScript)}
	python := language{
		newLinePattern(`\b(import|from)\s+([\w.]+\s*,\s*)*i?pdb\b|\bi?pdb\.set_trace\s*\(|(^\s*|[^\w.\s]\s*)breakpoint\s*\(`),
		regexp.MustCompile(doubleQuoted + `|` + singleQuoted + `|#.*`),
	}
	rust := language{newLinePattern(`\bdbg!\s*[(\[{]`), regexp.MustCompile(`'\\?"'|` + doubleQuoted + `|//.*|/\*.*?\*/`)}
	all := debugLeftovers{".py": python, ".pyw": python, ".rs": rust}
	for extension := range strings.FieldsSeq(".js .jsx .mjs .cjs .ts .tsx .mts .cts") {
		all[extension] = script
	}
	for extension := range strings.FieldsSeq(".vue .svelte .astro .html") {
		all[extension] = markup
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
	todo := newLinePattern(`(^[^\w"'` + "`" + `]*|` +
		`(//|#|/\*|<!--|--|;|%|"""|''')(.*[^\w."'` + "`" + `])?)TODO($|[^\w.]|\.(\s|$))`)
	owned := regexp.MustCompile(`TODO(\s?\([^)\s][^)]*\)|:?\s*@\S)`)
	return func(f *file) []int {
		return slices.DeleteFunc(todo.find(f), func(number int) bool {
			return !todo.MatchString(owned.ReplaceAllString(f.line(number), ""))
		})
	}
}
