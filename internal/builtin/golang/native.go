package golang

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/marker"
)

// nativePackages lists the packages in the tree that have C or assembly.
func (m *goModule) nativePackages() (paths []string) {
	for path, p := range m.graph {
		if p.Dir != "" && (p.Cgo || p.Assembly) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// nativeInputs is every file that the module's C and assembly could include or
// link: the tree's C sources and libraries, and whatever has a name that one of
// those includes, in any directory.
func (m *goModule) nativeInputs(ctx context.Context) (marker.Fact, error) {
	cgoDirs := map[string]bool{}
	for _, importPath := range m.nativePackages() {
		cgoDirs[m.graph[importPath].Dir] = true
	}
	if len(cgoDirs) == 0 {
		return marker.Fact{}, nil
	}
	facts := marker.Manifest{m.tree.cSources}
	byName := map[string][]filetree.Entry{}
	var unread []filetree.Entry
	for _, entry := range m.tree.Listing().Files {
		name := path.Base(entry.Path)
		isGo := strings.HasSuffix(name, ".go")
		switch {
		case isLibrary(name):
			facts = append(facts, m.tree.Content(entry))
		case entry.Mode.Regular() && classify.IsSource(name) && (!isGo || cgoDirs[filetree.Dir(entry.Path)]):
			unread = append(unread, entry)
		case !isGo:
			byName[name] = append(byName[name], entry)
		}
	}
	for len(unread) > 0 {
		included, err := filetree.MapFiles(ctx, m.tree, unread, func(_ filetree.Entry, source []byte) []string {
			return includedNames(source)
		})
		if err != nil {
			return marker.Fact{}, err
		}
		unread = nil
		for _, name := range slices.Concat(included...) {
			if name == "" {
				return m.tree.Part(marker.Part, "what C could include", marker.Manifest{checks.WholeTree(m.tree)}), nil
			}
			for _, entry := range byName[name] {
				facts = append(facts, m.tree.Content(entry))
				if entry.Mode.Regular() {
					unread = append(unread, entry)
				}
			}
			delete(byName, name)
		}
	}
	return m.tree.Part(marker.Part, "what C could include", facts.Sorted()), nil
}

func isLibrary(name string) bool {
	return slices.Contains([]string{".a", ".o", ".so", ".dylib", ".lib", ".pc"}, path.Ext(name)) || strings.Contains(name, ".so.")
}

var includeLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(?:^[\s/*]*#\s*(?:include|embed|import)|\.incbin|\.include|#cgo.*-include)\s+\\?(["<]?)([^\s"<>\\]+)|#\s*include(["<])([^"<>]+)`)
})

// includedNames returns the base names of the files that a source includes. One that a macro chooses is "".
func includedNames(source []byte) (names []string) {
	for _, match := range includeLine().FindAllSubmatch(source, -1) {
		name := string(match[2]) + string(match[4])
		isMacro := len(match[1])+len(match[3]) == 0 && !strings.Contains(name, ".")
		if isMacro {
			names = append(names, "")
		} else {
			names = append(names, path.Base(name))
		}
	}
	return names
}
