package adopt

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// allFiles is where a check's line takes its files.
const allFiles = `"$@"`

// A script is a hook's text for sh, and some changes to it that keep the rest as it was written.
type script struct {
	text    string
	file    *syntax.File
	changes []change
}

type change struct {
	start, end uint
	text       string
}

// parseScript takes a text that is not for sh as holding no command. Validating its check explains that.
func parseScript(text string) *script {
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		file = &syntax.File{}
	}
	return &script{text: text, file: file}
}

func (s *script) source(node syntax.Node) string {
	return s.text[node.Pos().Offset():node.End().Offset()]
}

func (s *script) replace(node syntax.Node, text string) {
	s.changes = append(s.changes, change{node.Pos().Offset(), node.End().Offset(), text})
}

// removeArgument takes out a word that is not the call's first, with the space before it.
func (s *script) removeArgument(call *syntax.CallExpr, i int) {
	s.changes = append(s.changes, change{call.Args[i-1].End().Offset(), call.Args[i].End().Offset(), ""})
}

// String returns the text with its changes. Of two that overlap, the earlier one is made.
func (s *script) String() string {
	slices.SortStableFunc(s.changes, func(a, b change) int { return int(a.start) - int(b.start) })
	var text strings.Builder
	var done uint
	for _, c := range s.changes {
		if c.start >= done {
			text.WriteString(s.text[done:c.start] + c.text)
			done = c.end
		}
	}
	return text.String() + s.text[done:]
}

// calls returns every simple command, however deeply it is nested.
func (s *script) calls() (calls []*syntax.CallExpr) {
	syntax.Walk(s.file, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			calls = append(calls, call)
		}
		return true
	})
	return calls
}

// onlyCall returns the words of a script that is one command of plain words, or nil.
func (s *script) onlyCall() (words []string) {
	if len(s.file.Stmts) != 1 {
		return nil
	}
	statement := s.file.Stmts[0]
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Assigns)+len(statement.Redirs) > 0 || statement.Negated || statement.Background {
		return nil
	}
	for _, arg := range call.Args {
		word, isPlain := literal(arg)
		if !isPlain {
			return nil
		}
		words = append(words, word)
	}
	return words
}

// literal returns a word without its quotes, if the shell would do nothing else to it.
func literal(word *syntax.Word) (text string, isPlain bool) {
	for _, part := range word.Parts {
		special := `\*?[~`
		if quoted, ok := part.(*syntax.DblQuoted); ok && len(quoted.Parts) == 1 {
			part = quoted.Parts[0]
			special = `\`
		}
		switch part := part.(type) {
		case *syntax.SglQuoted:
			text += part.Value
		case *syntax.Lit:
			if strings.ContainsAny(part.Value, special) {
				return "", false
			}
			text += part.Value
		default:
			return "", false
		}
	}
	return text, true
}

// nestedScript returns the text that a call hands to `sh -c` or the like, if it is plain.
func nestedScript(call *syntax.CallExpr) (text string, found bool) {
	if len(call.Args) < 3 || !slices.Contains([]string{"sh", "bash", "zsh"}, path.Base(call.Args[0].Lit())) {
		return "", false
	}
	if !matches(`^-[a-z]*c$`, call.Args[1].Lit()) {
		return "", false
	}
	return literal(call.Args[2])
}

// withoutComments removes the lines that are only a comment.
func withoutComments(text string) string {
	return regexp.MustCompile(`(?m)^\s*#.*`).ReplaceAllString(text, "")
}

// matches compiles its pattern each time, so that no hook pays for that at start-up.
func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }
