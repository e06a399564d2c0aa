package conventions

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/config"
)

// Files returns the files of a tree that some rule covers.
func (s Set) Files(listing *filetree.Listing) (files []filetree.Entry) {
	for _, entry := range listing.Files {
		if entry.Mode.Regular() && slices.ContainsFunc(s, func(r *Rule) bool { return r.Covers(entry.Path) }) {
			files = append(files, entry)
		}
	}
	return files
}

// CheckFiles judges files as git has them.
func (s Set) CheckFiles(ctx context.Context, repo filetree.Reader, files []filetree.Entry) ([]Verdict, error) {
	return filetree.MapFiles(ctx, repo, files, func(file filetree.Entry, content []byte) Verdict {
		return s.Check(file.Path, content)
	})
}

// A Report says how well a whole tree keeps the rules.
type Report struct {
	Total       Tally       `json:"total"`
	Rules       []Tally     `json:"rules"`
	Directories []Tally     `json:"directories"` // the worst first
	Violations  []Violation `json:"violations"`
}

// A Tally is the count for one rule or one directory.
type Tally struct {
	Name      string       `json:"name,omitempty"`
	Level     config.Level `json:"level,omitempty"`
	AddedOnly bool         `json:"added_only,omitempty"`
	// Score is the percentage of Files that are Clean, rounded down.
	Score      float64 `json:"score"`
	Files      int     `json:"files"`
	Clean      int     `json:"clean_files"`
	Violations int     `json:"violations"`
	Excused    int     `json:"excused"`
}

func (t *Tally) add(violations, excused int) {
	t.Files++
	t.Violations += violations
	t.Excused += excused
	if violations == 0 {
		t.Clean++
	}
	t.Score = math.Floor(1000*float64(t.Clean)/float64(t.Files)) / 10
}

// Score judges every file of a tree. Directories are counted down to depth.
func (s Set) Score(ctx context.Context, repo filetree.Reader, listing *filetree.Listing, depth int) (*Report, error) {
	files := s.Files(listing)
	verdicts, err := s.CheckFiles(ctx, repo, files)
	if err != nil {
		return nil, err
	}
	report := &Report{Total: Tally{Score: 100}, Rules: []Tally{}, Directories: []Tally{}, Violations: []Violation{}}
	for _, r := range s {
		report.Rules = append(report.Rules, Tally{Name: r.ID, Level: r.Level, AddedOnly: r.AddedOnly, Score: 100})
	}
	directories := map[string]Tally{}
	for i, verdict := range verdicts {
		report.Violations = append(report.Violations, verdict.Violations...)
		report.Total.add(len(verdict.Violations), len(verdict.Excused))
		for j, r := range s {
			if r.Covers(files[i].Path) {
				report.Rules[j].add(count(verdict.Violations, r.ID), count(verdict.Excused, r.ID))
			}
		}
		parts := strings.Split(filetree.Dir(files[i].Path), "/")
		name := strings.Join(parts[:min(depth, len(parts))], "/")
		tally := directories[name]
		tally.Name = name
		tally.add(len(verdict.Violations), len(verdict.Excused))
		directories[name] = tally
	}
	report.Directories = slices.AppendSeq(report.Directories, maps.Values(directories))
	slices.SortFunc(report.Directories, func(a, b Tally) int {
		return cmp.Or(cmp.Compare(a.Score, b.Score), b.Violations-a.Violations, strings.Compare(a.Name, b.Name))
	})
	return report, nil
}

func count(violations []Violation, rule string) (n int) {
	for _, v := range violations {
		if v.Rule == rule {
			n++
		}
	}
	return n
}

// Listed writes violations a line each, and says how many there are past the first limit.
func Listed(violations []Violation, limit int) string {
	var lines []string
	for _, v := range violations[:min(limit, len(violations))] {
		lines = append(lines, v.String())
	}
	if more := len(violations) - limit; more > 0 {
		lines = append(lines, "and "+strconv.Itoa(more)+" more")
	}
	return strings.Join(lines, "\n")
}
