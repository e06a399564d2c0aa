package engine

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/cache"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/machine"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// treeFacts answers what a check asks about the tree and the machine. It is the [checks.Tree] of one run.
type treeFacts struct {
	repo    *git.Repo
	listing *filetree.Listing
	config  *config.Config
	machine *machine.Machine
	cache   *cache.Cache

	surroundings sys.OncePerKey[string, marker.Manifest]
	parts        sync.Map // key → marker.Manifest
	fileSets     sys.OncePerKey[string, string]
	tables       sys.OncePerKey[string, *cache.Table]
	loaded       sync.Map // name → *cache.Table
	leftovers    leftoverLog
}

func (f *treeFacts) Listing() *filetree.Listing              { return f.listing }
func (f *treeFacts) Getenv(name string) string               { return f.machine.Getenv(name) }
func (f *treeFacts) LookPath(program string) (string, error) { return f.machine.LookPath(program) }
func (f *treeFacts) Memo(key string) ([]byte, bool)          { return f.cache.Memo(key) }
func (f *treeFacts) SetMemo(key string, value []byte)        { f.cache.SetMemo(key, value) }

// Table loads each table once, however many units ask for it.
func (f *treeFacts) Table(name string) checks.Table {
	table, _ := f.tables.Get(name, func() (*cache.Table, error) {
		table := f.cache.Table(name)
		f.loaded.Store(name, table)
		return table, nil
	})
	return table
}

// saveTables saves what checks have added since they last did.
func (f *treeFacts) saveTables() {
	for _, table := range f.loaded.Range {
		table.(*cache.Table).Save()
	}
}

// obstacles is the table of the commands that tracing breaks.
func (f *treeFacts) obstacles() *cache.Table {
	const name = "obstacles to tracing"
	table, _ := f.tables.Get(name, func() (*cache.Table, error) { return f.cache.LocalTable(name), nil })
	return table
}

// isCarried reports whether a path is carried, or is a directory on the way to what is.
func (f *treeFacts) isCarried(path string) bool {
	carry := glob.List(f.config.Carry)
	if len(carry) == 0 {
		return false
	}
	info, err := os.Stat(filepath.Join(f.repo.Root, path))
	return carry.Match(path) || err == nil && info.IsDir() && carry.MayEnter(path)
}

func (f *treeFacts) ReadFiles(
	ctx context.Context, entries []filetree.Entry, visit func(filetree.Entry, []byte) error,
) error {
	return f.repo.ReadFiles(ctx, entries, visit)
}

func (f *treeFacts) Carried(path string) []byte {
	if !glob.List(f.config.Carry).Match(path) {
		return nil
	}
	content, _ := os.ReadFile(filepath.Join(f.repo.Root, path))
	return content
}

func (f *treeFacts) Facts(ctx context.Context, refs ...marker.Ref) (marker.Manifest, error) {
	facts := make(marker.Manifest, 0, len(refs))
	for _, ref := range refs {
		if ref.Kind == marker.Env && !machine.Keyable(ref.Name) {
			continue
		}
		fact, err := f.fact(ctx, ref)
		if err != nil {
			return nil, err
		}
		facts = append(facts, fact)
	}
	return facts, nil
}

func (f *treeFacts) fact(ctx context.Context, ref marker.Ref) (marker.Fact, error) {
	fact := marker.Fact{Kind: ref.Kind, Name: ref.Name}
	switch {
	case ref.Kind == marker.Tree:
		fact = checks.WholeTree(f)
	case ref.Kind == marker.File, ref.Kind == marker.Stat:
		fact.Value = f.pathValue(ref)
	case ref.Kind == marker.Files:
		fact.Value, _ = f.fileSets.Get(ref.Name, func() (string, error) { return f.filesValue(ref), nil })
	case ref == ignoreEnvRef():
		fact.Value = marker.Hash(strings.Join(f.config.IgnoreEnv, "\n"))
	default:
		return f.machine.Fact(ctx, ref)
	}
	return fact, nil
}

// filesValue covers the files that a [checks.FilesRef] names, and every link and submodule, which may lead to more.
func (f *treeFacts) filesValue(ref marker.Ref) string {
	patterns := glob.List(strings.Split(ref.Name, "\n"))
	var text []byte
	for _, entry := range f.listing.Files {
		if !entry.Mode.Regular() || patterns.Match(entry.Path) {
			text = fmt.Appendf(text, "%s %s %s\x00", entry.Mode, entry.ID, entry.Path)
		}
	}
	return marker.Hash(text)
}

func (f *treeFacts) pathValue(ref marker.Ref) string {
	entry, opaque := f.listing.Nearest(ref.Name)
	switch {
	case !opaque && entry.Path != ref.Name:
		return marker.Absent
	case entry.Mode == filetree.Symlink && entry.Path == ref.Name && ref.Kind == marker.Stat:
		return string(entry.Mode) + ":" + entry.ID // What it leads to has a fact of its own.
	case entry.Mode != filetree.Directory:
		return f.Content(entry).Value
	case ref.Kind == marker.Stat:
		return marker.Directory
	}
	var names []byte
	for _, child := range f.listing.Children(ref.Name) {
		names = fmt.Appendf(names, "%s %s\x00", child.Mode[:3], child.Path)
	}
	return marker.ListingValue(names)
}

// Content takes the whole tree for a link, since that could lead anywhere in it.
func (f *treeFacts) Content(entry filetree.Entry) marker.Fact {
	if entry.Mode == filetree.Symlink {
		entry.ID = f.listing.ID
	}
	return marker.Fact{Kind: marker.File, Name: entry.Path, Value: string(entry.Mode) + ":" + entry.ID}
}

func (f *treeFacts) Matching(patterns glob.List) (marker.Fact, bool) {
	return f.matchingBelow(".", patterns)
}

// matchingBelow has a part for each directory, so that what changed can be
// named later without a copy of the whole list for every pass.
func (f *treeFacts) matchingBelow(dir string, patterns glob.List) (fact marker.Fact, found bool) {
	var manifest marker.Manifest
	for _, entry := range f.listing.Children(dir) {
		switch {
		case entry.Mode == filetree.Directory:
			if below, found := f.matchingBelow(entry.Path, patterns); found {
				manifest = append(manifest, below)
			}
		case patterns == nil || patterns.Match(entry.Path) || mayBeDirectory(entry) && patterns.MayEnter(entry.Path):
			manifest = append(manifest, f.Content(entry))
		}
	}
	if len(manifest) == 0 {
		return marker.Fact{Kind: marker.Part, Name: dir + "/"}, false
	}
	return f.Part(marker.Part, dir+"/", manifest), true
}

// mayBeDirectory guesses by the name of a link, since its target is not listed.
func mayBeDirectory(entry filetree.Entry) bool {
	hasExtension := path.Ext(strings.TrimLeft(path.Base(entry.Path), ".")) != ""
	return entry.Mode == filetree.Gitlink || entry.Mode == filetree.Symlink && !hasExtension
}

func (f *treeFacts) Part(kind marker.Kind, name string, manifest marker.Manifest) marker.Fact {
	key := manifest.Key()
	f.parts.Store(key, manifest)
	return marker.Fact{Kind: kind, Name: name, Value: key}
}

// behind returns the manifest that a fact from [treeFacts.Part] stands for.
func (f *treeFacts) behind(fact marker.Fact) (marker.Manifest, bool) {
	if fact.Kind != marker.Part && fact.Kind != marker.Import {
		return nil, false
	}
	stored, _ := f.parts.Load(fact.Value)
	manifest, ok := stored.(marker.Manifest)
	return manifest, ok
}
