package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/glob"
	"github.com/treemark/treemark/internal/gopkg"
	"github.com/treemark/treemark/marker"
)

// ChangeSince classifies what the tree changes since its merge base with a
// revision. It is the one function behind pre-push, the workflow's plan and
// `treemark classify`. An empty revision means that there is no base.
func (t *Tree) ChangeSince(ctx context.Context, revision string) (classify.Result, error) {
	cfg, err := t.Config(ctx)
	if err != nil {
		return classify.Result{}, err
	}
	if revision == "" {
		return classify.Unknown(cfg.Classes, "the remote's default branch is not known here"), nil
	}
	tip, err := t.Commit(ctx)
	var base string
	if err == nil && tip.ID != "" {
		base, err = t.Repo.MergeBase(ctx, revision, tip.ID)
	}
	if err != nil {
		return classify.Result{}, err
	}
	if base == "" {
		return classify.Unknown(cfg.Classes, "there is no merge base with "+revision), nil
	}
	changes, err := t.Objects().Diff(ctx, base, t.ID)
	if err != nil {
		return classify.Result{}, err
	}
	return t.Classify(ctx, changes)
}

// readByTests names the table of the docs that tests have read, and of the
// directories, with a final slash, that they have listed.
const readByTests = "read by tests"

// Classify classifies changes by the tree's configuration and facts.
func (t *Tree) Classify(ctx context.Context, changes []git.Change) (classify.Result, error) {
	read := t.Store.Table(readByTests)
	facts := classify.Facts{ReadByTests: map[string]bool{}}
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
		_, depends := read.Get(change.Path)
		for dir := change.Path; !depends && change.Status != 'M' && dir != "."; {
			dir = git.Dir(dir)
			_, depends = read.Get(dir + "/")
		}
		facts.ReadByTests[change.Path] = depends
	}
	return t.classify(ctx, paths, facts)
}

// classify reads the tree's embed patterns only if some path would otherwise be docs.
func (t *Tree) classify(ctx context.Context, paths []string, facts classify.Facts) (classify.Result, error) {
	cfg, err := t.Config(ctx)
	if err != nil {
		return classify.Result{}, err
	}
	result := classify.Paths(paths, cfg.Classes, facts)
	if !result.Classes[classify.Docs] {
		return result, nil
	}
	listing, err := t.Listing(ctx)
	if err != nil {
		return classify.Result{}, err
	}
	if facts.Embeds, err = gopkg.Embeds(ctx, t.Objects(), listing, result.In(classify.Docs)); err != nil {
		return classify.Result{}, err
	}
	return classify.Paths(paths, cfg.Classes, facts), nil
}

// noteDocsRead remembers the docs that tests depend on, so that pre-push takes
// them for code, and tells the user how to make CI do the same.
func (r *run) noteDocsRead(ctx context.Context) {
	j := r.job("test")
	if j == nil || j.work == nil {
		return
	}
	seen := slices.Clone(j.read)
	for _, u := range j.units {
		if u.pass != nil {
			seen = append(seen, u.pass.Seen...)
		}
	}
	table := r.Store.Table(readByTests)
	exists := map[string]bool{}
	for _, fact := range seen {
		switch {
		case fact.Kind != marker.File && fact.Kind != marker.Stat, fact.Value == "directory":
		case strings.HasPrefix(fact.Value, "directory:"):
			table.Set(fact.Name+"/", "")
		default:
			exists[fact.Name] = fact.Value != checks.Absent
		}
	}
	result, err := r.classify(ctx, slices.Sorted(maps.Keys(exists)), classify.Facts{})
	if err != nil {
		return
	}
	var docs []string
	for _, path := range result.In(classify.Docs) {
		if table.Set(path, ""); exists[path] {
			docs = append(docs, path)
		}
	}
	table.Save()
	if len(docs) > 0 {
		r.note(fmt.Sprintf("tests read %s classified as docs. Pre-push here now counts that as code; for CI to agree, put this line under [classes.docs] in %s:\nexclude = %s",
			Count(len(docs), "file"), config.FileName, config.List(append(slices.Clone(r.config.Classes[classify.Docs].Exclude), patternsFor(docs)...))))
	}
}

// patternsFor names the files, or their directories if they are many.
func patternsFor(files []string) (patterns []string) {
	for _, file := range files {
		pattern := glob.Escape(file)
		if top, _, nested := strings.Cut(file, "/"); nested && len(files) > 8 {
			pattern = glob.Escape(top) + "/**"
		}
		if !slices.Contains(patterns, pattern) {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}
