package conventions

import (
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/config"
)

// Judge returns the violations, of any rule, that an edit adds. For a new file, Before is empty.
func Judge(cfg *config.Config, edit Edit) []Violation {
	return Compile(cfg, config.WholeFiles, config.AddedLines).Added(edit)
}

// Reminders returns the rules that only have a message for whoever edits the file at path.
func Reminders(cfg *config.Config, path string) Set {
	return Compile(cfg, config.Reminder).For(path)
}

// An Edit is a change to one file, which may also have been renamed.
type Edit struct {
	OldPath, Path string
	Before, After []byte
}

// Added returns the violations that an edit adds. One that was there before, on
// a line with the same text, is not new even if it has moved or been indented.
func (s Set) Added(edit Edit) (added []Violation) {
	after := newFile(edit.Path, edit.After)
	found := s.judge(after).Violations
	if len(found) == 0 || len(edit.Before) == 0 {
		return found
	}
	type sameness struct{ rule, text string }
	identify := func(f *file, v Violation) sameness {
		if s[slices.IndexFunc(s, func(r *Rule) bool { return r.ID == v.Rule })].Require != "" {
			return sameness{rule: v.Rule}
		}
		return sameness{v.Rule, strings.Join(strings.Fields(f.line(v.Line)), " ")}
	}
	before := newFile(edit.OldPath, edit.Before)
	old := map[sameness]int{}
	for _, v := range s.judge(before).Violations {
		old[identify(before, v)]++
	}
	// Of several equal lines, those outside the edited stretch are the old ones.
	first, last := editedLines(before.lines(), after.lines())
	for _, inside := range []bool{false, true} {
		for _, v := range found {
			if inside != (first <= v.Line && v.Line <= last) {
				continue
			}
			if key := identify(after, v); old[key] > 0 {
				old[key]--
			} else {
				added = append(added, v)
			}
		}
	}
	slices.SortStableFunc(added, func(a, b Violation) int { return a.Line - b.Line })
	return added
}

// editedLines returns the numbers of the first and last lines of after that differ from before.
func editedLines(before, after []string) (first, last int) {
	shared, head, tail := min(len(before), len(after)), 0, 0
	for head < shared && before[head] == after[head] {
		head++
	}
	for head+tail < shared && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	return head + 1, len(after) - tail
}
