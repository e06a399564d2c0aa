package reach

import (
	"context"
	"fmt"
	"strings"

	"github.com/treemark/treemark/internal/golang/gosrc"
	"github.com/treemark/treemark/marker"
)

// VetInputs returns a fact for each package that a root imports, directly or
// not, about as much of it as vet's verdict on the root can depend on. It
// returns nil if that may be all of every package.
//
// Vet sees the declarations that the root mentions, but no function's body,
// save that it learns which functions wrap Printf and which never return.
func (p *Program) VetInputs(ctx context.Context, root string) (marker.Manifest, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	closure, err := p.closure(ctx, root)
	if err != nil || !p.canFollow(root, closure) {
		return nil, err
	}
	pkg := p.packages[root]
	if TraitsOf(pkg.Sources, pkg.Own, pkg.External)&gosrc.Cancels != 0 {
		return nil, nil
	}
	w := p.newWalk()
	w.useFiles(pkg.Sources, pkg.Own, pkg.External)
	for _, path := range closure {
		imported := p.followed(path)
		if imported == nil {
			w.useWhole(path)
			continue
		}
		for _, d := range imported.decls {
			if d.MayWrapPrintf {
				w.useBody(d)
			}
		}
	}
	facts := marker.Manifest{}
	for group, sum := range w.sums {
		name := group
		if !strings.HasPrefix(group, modulePrefix) {
			name = "what it uses of " + p.describe(group)
		}
		facts = append(facts, marker.Fact{Kind: marker.Definition, Name: name, Value: fmt.Sprintf("%x", *sum)})
	}
	return facts.Sorted(), nil
}
