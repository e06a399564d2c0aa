package golang

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/golang/gosrc"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/marker"
)

// Fmt returns the fmt check. It uses each module's own gofmt, since formatting changes between releases.
func (s *Suite) Fmt() checks.Check {
	return s.check(checks.Check{
		Name: "fmt", Doc: "Go files are as gofmt would write them.",
		Unit: checks.FileUnit, Keys: []string{"flags", "files"}, ReadOnly: true,
		Plan: s.planFmt,
		Fix: &checks.Fixer{
			Covers:  func(path string) bool { return strings.HasSuffix(path, ".go") },
			Careful: true,
			Run:     s.fixFmt,
		},
	})
}

func (s *Suite) planFmt(ctx context.Context, in *checks.Input) (*checks.Plan, error) {
	tree, err := s.load(ctx, in.Tree)
	if err != nil {
		return nil, err
	}
	plan := &checks.Plan{}
	moduleOf := map[*checks.Unit]*gosrc.Module{}
	files := s.handWritten(tree, in.Settings.Files)
	for _, m := range tree.modules {
		shared, err := in.SharedWith(ctx, []marker.Ref{{Kind: marker.Go, Name: m.GoLines}})
		if err != nil {
			return nil, err
		}
		plan.Shared = append(plan.Shared, shared...).Sorted()
		for _, unit := range checks.FileUnits(tree, files[m], shared) {
			plan.Units = append(plan.Units, unit)
			moduleOf[unit] = m
		}
	}
	plan.Run = func(ctx context.Context, x checks.Exec, units []*checks.Unit, report checks.Reporter) error {
		return byModule(units, moduleOf, func(m *gosrc.Module, units []*checks.Unit) error {
			return s.gofmt(ctx, x, m, append([]string{"-l"}, in.Settings.Flags...), units, report)
		})
	}
	return plan, nil
}

// handWritten returns the files that `gofmt -l .` would read, less generated
// ones, testdata and vendor, each under the module whose gofmt judges it.
func (s *Suite) handWritten(tree *goTree, only glob.List) map[*gosrc.Module][]filetree.Entry {
	byDir := map[string]*gosrc.Module{}
	for _, m := range tree.modules {
		byDir[m.Dir] = m
	}
	owners := gosrc.Owners{Listing: tree.Listing()}
	files := map[*gosrc.Module][]filetree.Entry{}
	for _, file := range tree.Listing().Files {
		if !gosrc.IsGoFile(file) || tree.headers[file.ID].Generated || only != nil && !only.Match(file.Path) {
			continue
		}
		m := byDir[owners.Of(filetree.Dir(file.Path))]
		if m == nil && s.config.Modules != nil {
			continue
		}
		m = cmp.Or(m, tree.modules[0])
		inModule := "/" + strings.TrimPrefix(file.Path, m.Dir+"/")
		if !strings.Contains(inModule, "/testdata/") && !gosrc.Vendored(file.Path) && path.Base(file.Path)[0] != '.' {
			files[m] = append(files[m], file)
		}
	}
	return files
}

func (s *Suite) gofmt(
	ctx context.Context, x checks.Exec, m *gosrc.Module, flags []string, units []*checks.Unit, report checks.Reporter,
) error {
	env := moduleEnv(x, m)
	settings, err := s.Env(ctx, x, m.Dir, env)
	if err != nil {
		return err
	}
	program := append([]string{filepath.Join(settings["GOROOT"], "bin", "gofmt")}, flags...)
	operand := func(unit *checks.Unit) string { return shell.Operand(unit.Name) }
	return checks.InBatches(units, env, operand, func(units []*checks.Unit, files []string) error {
		var listed strings.Builder
		exit, err := x.Run(ctx, checks.Command{Dir: ".", Env: env, Args: slices.Concat(program, files), Stdout: &listed})
		if err != nil {
			return err
		}
		unformatted, formatted := splitListed(units, files, listed.String())
		if len(unformatted) > 0 {
			var diffs strings.Builder
			args := slices.Concat(program, []string{"-l=false", "-d"})
			for _, unit := range unformatted {
				args = append(args, operand(unit))
			}
			if _, err := x.Run(ctx, checks.Command{Dir: ".", Env: env, Args: args, Stdout: &diffs}); err != nil {
				return err
			}
			output := describeUnformatted(unformatted, diffs.String())
			report.Fail(checks.Failure{Units: unformatted, Output: output, Remedy: checks.FixCommand})
		}
		if exit.Code != 0 {
			report.Fail(checks.Failure{Units: formatted, Output: exit.Output})
		} else {
			checks.PassAll(report, formatted...)
		}
		return nil
	})
}

// describeUnformatted names each file with the first line that gofmt would change, and then shows the changes.
func describeUnformatted(units []*checks.Unit, diffs string) string {
	var places, changes strings.Builder
	for _, unit := range units {
		file := shell.Operand(unit.Name)
		_, diffs, _ = strings.Cut(diffs, "\n+++ "+file+"\n") // Gofmt keeps the order of the files.
		hunks, _, _ := strings.Cut(diffs, "\ndiff ")
		name := plaintext.QuoteIfUnsafe(unit.Name)
		fmt.Fprintf(&places, "%s:%d: not formatted as gofmt would", name, firstChangedLine(hunks))
		if strings.Contains(hunks, "\r\n") {
			places.WriteString(": its lines end in CRLF\n") // A diff would not show that.
			continue
		}
		places.WriteString("\n")
		fmt.Fprintf(&changes, "--- %s\n%s\n", name, strings.TrimSuffix(hunks, "\n"))
	}
	return places.String() + changes.String()
}

// firstChangedLine returns the number, in the old file, of the first line that a unified diff changes.
func firstChangedLine(hunks string) int {
	header, body, _ := strings.Cut(hunks, "\n")
	number := 1
	_, _ = fmt.Sscanf(header, "@@ -%d", &number)
	for line := range strings.Lines(body) {
		if line[0] != ' ' {
			break
		}
		number++
	}
	return max(number, 1)
}

// splitListed divides units by whether gofmt listed their files. A name may hold a newline.
func splitListed(units []*checks.Unit, files []string, output string) (listed, others []*checks.Unit) {
	lines := map[string]bool{}
	for line := range strings.SplitSeq(output, "\n") {
		lines[line] = true
	}
	for i, unit := range units {
		if lines[files[i]] || strings.Contains(files[i], "\n") && strings.Contains("\n"+output, "\n"+files[i]+"\n") {
			listed = append(listed, unit)
		} else {
			others = append(others, unit)
		}
	}
	return listed, others
}

func (s *Suite) fixFmt(
	ctx context.Context, in *checks.Input, x checks.Exec, wanted func(string) bool, report checks.Reporter,
) error {
	tree, err := s.load(ctx, in.Tree)
	if err != nil {
		return err
	}
	byModule := s.handWritten(tree, in.Settings.Files)
	for _, m := range tree.modules {
		files := slices.DeleteFunc(byModule[m], func(file filetree.Entry) bool { return !wanted(file.Path) })
		if len(files) == 0 {
			continue
		}
		flags := append([]string{"-w"}, in.Settings.Flags...)
		if err := s.gofmt(ctx, x, m, flags, checks.FileUnits(tree, files, nil), report); err != nil {
			return err
		}
	}
	return nil
}
