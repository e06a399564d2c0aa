// Package change classifies what a tree changes. It gives package classify the
// facts that only a repository has: which documents are embedded, named by tests,
// or read by checks.
package change

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/cache"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/golang/gosrc"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/marker"
)

// readTable names the table of the documents that checks have read, and of the
// directories, with a final slash, that they have listed.
const readTable = "read by tests"

// A Classifier classifies changes that end at one tree.
type Classifier struct {
	Config *config.Config
	Cache  *cache.Cache
	Files  filetree.Reader
	// Listing is called only if some path would otherwise be docs.
	Listing func(context.Context) (*filetree.Listing, error)
}

// Classify classifies changes by the tree's configuration and facts.
func (c Classifier) Classify(ctx context.Context, changes []git.Change) (classify.Result, error) {
	read := c.Cache.Table(readTable)
	facts := classify.Facts{ReadByTests: map[string]bool{}}
	paths := make([]string, len(changes))
	for i, change := range changes {
		paths[i] = change.Path
		_, depends := read.Get(change.Path)
		for dir := change.Path; !depends && change.Status != 'M' && dir != "."; {
			dir = filetree.Dir(dir)
			_, depends = read.Get(dir + "/")
		}
		facts.ReadByTests[change.Path] = depends
	}
	return c.classify(ctx, paths, facts)
}

func (c Classifier) classify(ctx context.Context, paths []string, facts classify.Facts) (classify.Result, error) {
	result := classify.Paths(paths, c.Config.Classes, facts)
	if !result.Classes[classify.Docs] {
		return result, nil
	}
	listing, err := c.Listing(ctx)
	if err != nil {
		return classify.Result{}, err
	}
	facts.Embeds, err = gosrc.Embeds(ctx, c.Files, listing, result.In(classify.Docs))
	if err != nil {
		return classify.Result{}, err
	}
	facts.NamedBy, err = c.namedByTests(ctx, listing, result.In(classify.Docs))
	if err != nil {
		return classify.Result{}, err
	}
	return classify.Paths(paths, c.Config.Classes, facts), nil
}

// RememberRead remembers the documents among what checks were seen to use, so
// that pre-push takes them for code. It returns how to make CI do the same, or "".
func (c Classifier) RememberRead(ctx context.Context, seen marker.Manifest) (note string) {
	if len(seen) == 0 {
		return ""
	}
	table := c.Cache.Table(readTable)
	defer table.Save()
	exists := map[string]bool{}
	for _, fact := range seen {
		switch {
		case fact.Kind != marker.File && fact.Kind != marker.Stat, fact.Value == marker.Directory:
		case fact.IsListing():
			table.Set(fact.Name+"/", "")
		default:
			exists[fact.Name] = fact.Value != marker.Absent
		}
	}
	result, err := c.classify(ctx, slices.Sorted(maps.Keys(exists)), classify.Facts{})
	if err != nil {
		return ""
	}
	var docs []string
	for _, path := range result.In(classify.Docs) {
		table.Set(path, "")
		if exists[path] {
			docs = append(docs, path)
		}
	}
	if len(docs) == 0 {
		return ""
	}
	exclude := slices.Concat(c.Config.Classes[classify.Docs].Exclude, patternsFor(docs))
	return fmt.Sprintf("tests read %s classified as docs. Pre-push here now counts that as code; "+
		"for CI to agree, put this line under [classes.docs] in %s:\nexclude = %s",
		plaintext.Count(len(docs), "file"), config.FileName, config.List(exclude))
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
