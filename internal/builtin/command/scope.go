package command

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// dependence says what the verdict on some units depends on, beyond their keys.
func (r *lineRun) dependence(ctx context.Context, units []*checks.Unit, exit checks.Exit) (checks.Dependence, error) {
	if !r.judging {
		return checks.Dependence{}, nil
	}
	scope := checks.Scope{Failed: exit.Code != 0, Declared: r.settings.Inputs != nil}
	switch {
	case r.settings.Files != nil:
		for _, unit := range units {
			scope.Files = append(scope.Files, unit.Name)
		}
		shared, err := r.usedForSiblings(ctx, scope.Files, exit.Used)
		if err != nil {
			return checks.Dependence{}, err
		}
		scope.Files = slices.DeleteFunc(scope.Files, func(file string) bool { return shared[file] })
		// Here inputs only adds to the key. It is taken for complete if the line runs none of the tree's own code.
		scope.Declared = !r.buildsOwnTool()
		if r.settings.Inputs == nil || r.runsOwnCode() {
			scope.Assumed = allBut(r.settings.Files)
		}
		for file := range shared {
			scope.Assumed = append(scope.Assumed, marker.Ref{Kind: marker.File, Name: file})
		}
	case r.settings.Inputs == nil:
		scope.WholeTree = true
	}
	// No tracer sees which variables a program reads.
	exit.Used.AllVariables = true
	return r.exec.Dependence(ctx, exit.Used, scope)
}

// untrackedInLine stands in for a tracer, as far as it can. It returns the paths that the line
// names and the tree lacks, as they are now: another check may have left them, or they need carrying.
func (r *lineRun) untrackedInLine() map[string]checks.Access {
	paths := map[string]checks.Access{}
	for _, word := range r.line.Uses().Words {
		name := path.Join(r.settings.WorkDir(), word)
		if _, tracked := r.tree.Listing().Find(name); tracked || path.IsAbs(word) || !filepath.IsLocal(name) {
			continue
		}
		file := filepath.Join(sys.RealPath(r.exec.Path(".")), name)
		paths[file] = checks.Probed | checks.ByProgram
		if !sys.Exists(file) {
			paths[file] |= checks.Missing
		}
	}
	return paths
}

// runsOwnCode reports whether the line starts a script of the tree's, or a tool that runs such scripts.
func (r *lineRun) runsOwnCode() bool {
	runners := []string{"make", "just", "task", "mage", "npm", "pnpm", "yarn", "sh", "bash", "python", "python3", "node"}
	return slices.ContainsFunc(r.line.Uses().Programs, func(program string) bool {
		_, tracked := r.tree.Listing().Find(path.Join(r.settings.WorkDir(), program))
		return slices.Contains(runners, program) || tracked && checks.InTree(program)
	})
}

// buildsOwnTool reports whether the line runs a program from Go sources, which may be among the files that it judges.
func (r *lineRun) buildsOwnTool() bool {
	uses := r.line.Uses()
	isLocalPackage := func(word string) bool { return strings.HasPrefix(word, ".") || strings.HasSuffix(word, ".go") }
	runsGo := slices.Contains(uses.Programs, "go") && slices.Contains(uses.Words, "run")
	return runsGo && slices.ContainsFunc(uses.Words, isLocalPackage)
}

// allBut names facts about all the files that a list does not cover.
func allBut(list glob.List) (refs []marker.Ref) {
	var unmatched, excluded glob.List
	for _, pattern := range list {
		if rest, isExclusion := strings.CutPrefix(pattern, "!"); isExclusion {
			excluded = append(excluded, rest)
		} else {
			unmatched = append(unmatched, "!"+pattern)
		}
	}
	for _, patterns := range []glob.List{unmatched, excluded} {
		if len(patterns) > 0 {
			refs = append(refs, checks.FilesRef(patterns))
		}
	}
	return refs
}
