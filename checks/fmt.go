package checks

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/gopkg"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/marker"
)

// planFmt uses each module's own gofmt, since formatting changes between releases.
func planFmt(ctx context.Context, s *Source, c Check) (*Work, error) {
	tree, err := s.loadGo(ctx)
	if err != nil {
		return nil, err
	}
	work := &Work{PerFile: true}
	moduleOf := map[*Unit]*gopkg.Module{}
	for _, m := range tree.modules {
		inputs, _ := s.declaredInputs(c)
		basis, err := s.basis(ctx, c, append(inputs, marker.Fact{Kind: marker.Go, Name: m.GoLines})...)
		if err != nil {
			return nil, err
		}
		work.Basis = append(work.Basis, basis...)
		for _, unit := range s.fileUnits(tree.handWritten(c, m, nil), basis) {
			work.Units, moduleOf[unit] = append(work.Units, unit), m
		}
	}
	work.Run = func(ctx context.Context, r *Runner, units []*Unit) error {
		for _, m := range tree.modules {
			share := slices.DeleteFunc(slices.Clone(units), func(u *Unit) bool { return moduleOf[u] != m })
			if err := r.gofmt(ctx, m, "-l", share); err != nil {
				return err
			}
		}
		return nil
	}
	return work, nil
}

func (t *goTree) handWritten(c Check, m *gopkg.Module, wanted func(string) bool) []git.Entry {
	return slices.DeleteFunc(slices.Clone(t.files[m]), func(file git.Entry) bool {
		return t.headers[file.ID].Generated || c.Files != nil && !c.Files.Match(file.Path) || wanted != nil && !wanted(file.Path)
	})
}

func (r *Runner) gofmt(ctx context.Context, m *gopkg.Module, mode string, units []*Unit) error {
	if len(units) == 0 {
		return nil
	}
	env := r.moduleEnv(m)
	settings, err := r.goEnv(ctx, m.Dir, env)
	if err != nil {
		return err
	}
	program := append([]string{filepath.Join(settings["GOROOT"], "bin", "gofmt"), mode}, r.Check.Flags...)
	return inBatches(units, env, func(u *Unit) string { return shell.Operand(u.Name) }, func(units []*Unit, files []string) error {
		var listed strings.Builder
		faults, code, err := r.exec(ctx, command{dir: ".", env: env, args: slices.Concat(program, files), stdout: &listed})
		if err != nil {
			return err
		}
		var unformatted, formatted []*Unit
		var output strings.Builder
		names := "\n" + listed.String()
		lines := map[string]bool{}
		for line := range strings.SplitSeq(names, "\n") {
			lines[line] = true
		}
		for i, unit := range units {
			if lines[files[i]] || strings.Contains(files[i], "\n") && strings.Contains(names, "\n"+files[i]+"\n") {
				unformatted = append(unformatted, unit)
				output.WriteString(shell.Plain(unit.Name) + ":1: not formatted as gofmt would\n")
			} else {
				formatted = append(formatted, unit)
			}
		}
		if len(unformatted) > 0 {
			r.fail(Failure{Units: unformatted, Output: output.String(), Remedy: FixCommand})
		}
		if code != 0 {
			r.fail(Failure{Units: formatted, Output: faults})
		} else {
			r.pass(formatted...)
		}
		return nil
	})
}

func fixFmt(ctx context.Context, r *Runner, wanted func(string) bool) error {
	tree, err := r.Source.loadGo(ctx)
	if err != nil {
		return err
	}
	for _, m := range tree.modules {
		if err := r.gofmt(ctx, m, "-w", r.Source.fileUnits(tree.handWritten(r.Check, m, wanted), nil)); err != nil {
			return err
		}
	}
	return nil
}
