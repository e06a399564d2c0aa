package reach

import (
	"path"
	"slices"
	"strings"

	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/golang/gosrc"
)

// AnyEmbedded reports whether a go:embed pattern would cover one of some files. Their
// names start at dir, which has importPath whether or not it holds a package.
func AnyEmbedded(graph gosrc.Graph, importPath, dir string, names ...string) bool {
	for above := dir; ; above = filetree.Dir(above) {
		if pkg := graph[importPath]; pkg != nil {
			for _, pattern := range slices.Concat(pkg.Embeds, pkg.Tests.Embeds, pkg.ExternalTests.Embeds) {
				isCovered := func(name string) bool {
					return classify.Embeds(pattern, strings.TrimPrefix(path.Join(dir, name), above+"/"))
				}
				if slices.ContainsFunc(names, isCovered) {
					return true
				}
			}
		}
		if above == "." {
			return false
		}
		importPath = path.Dir(importPath)
	}
}
