package engine

import (
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/plaintext"
)

var (
	// leadingPlace is a line that starts with file:line, where the name may hold spaces.
	leadingPlace = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\s*(?:vet: )?)(.+?):(\d+)(?::(\d+))?(.*)`)
	})
	anyPlace = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\s:"'()\[\]=]+:\d`) })
	escapes  = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("\x1b\\[[0-?]*[ -/]*[@-~]|\x1b\\][^\x07\x1b\n]*(\x07|\x1b\\\\)")
	})
)

// locate turns a tool's output into the user's: its paths lead from where the
// user stands, and nothing in it can drive the terminal.
func (x *jobExec) locate(failure checks.Failure) Failure {
	located := Failure{Remedy: failure.Remedy}
	var excerpt plaintext.Excerpt
	excerpt.Add(failure.Output)
	text := plaintext.StripControl(escapes().ReplaceAllString(excerpt.String(), ""))

	var output strings.Builder
	for line := range strings.SplitSeq(strings.Trim(text, "\n"), "\n") {
		if m := leadingPlace().FindStringSubmatch(line); m != nil && x.inTree(failure.Dir, m[2]) != "" {
			finding := Finding{File: x.inTree(failure.Dir, m[2])}
			finding.Message = x.inUserTerms(failure.Dir, strings.TrimLeft(m[5], ": "))
			finding.Line, _ = strconv.Atoi(m[3])
			finding.Column, _ = strconv.Atoi(m[4])
			located.Findings = append(located.Findings, finding)
			output.WriteString(m[1] + x.fromUser(finding.File))
			line = line[len(m[1])+len(m[2]):]
		}
		output.WriteString(x.inUserTerms(failure.Dir, line) + "\n")
	}
	located.Output = output.String() + x.viewHint(text)
	return located
}

func (x *jobExec) inUserTerms(dir, text string) string {
	text = anyPlace().ReplaceAllStringFunc(text, func(place string) string {
		name, rest := place[:len(place)-2], place[len(place)-2:]
		if file := x.inTree(dir, name); file != "" {
			return x.fromUser(file) + rest
		}
		return place
	})
	return strings.ReplaceAll(text, x.snapshot.Dir, plaintext.QuoteIfUnsafe(x.userRepo.Root))
}

// inTree returns the path from the root of a file that a tool in dir named, or "".
func (x *jobExec) inTree(dir, name string) string {
	if unquoted, err := strconv.Unquote(name); err == nil {
		name = unquoted
	}
	file := path.Join(dir, filepath.ToSlash(name))
	if filepath.IsAbs(name) {
		rel, _ := filepath.Rel(x.snapshot.Dir, name)
		file = filepath.ToSlash(rel)
	}
	if entry, ok := x.facts.listing.Find(file); !ok || entry.Mode == filetree.Directory {
		return ""
	}
	return file
}
