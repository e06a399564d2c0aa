package reach

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/treemark/treemark/internal/golang/gosrc"
)

// A walk collects the declarations that some code depends on, and sums their hashes by package.
type walk struct {
	*Program
	heads, bodies map[*decl]bool
	sums          map[string]*sum
	traits        gosrc.Traits
}

// A sum is a hash of a set of hashes, whatever their order.
type sum [2]uint64

func (s *sum) add(hash gosrc.Hash) {
	s[0] += binary.LittleEndian.Uint64(hash[:8])
	s[1] += binary.LittleEndian.Uint64(hash[8:])
}

func (p *Program) newWalk() *walk {
	return &walk{Program: p, heads: map[*decl]bool{}, bodies: map[*decl]bool{}, sums: map[string]*sum{}}
}

func (w *walk) count(group string, hash gosrc.Hash) {
	if w.sums[group] == nil {
		w.sums[group] = &sum{}
	}
	w.sums[group].add(hash)
}

func (w *walk) follow(code *resolved) {
	for _, used := range code.uses {
		w.useHead(used)
	}
}

func (w *walk) useHead(d *decl) {
	if w.heads[d] {
		return
	}
	w.heads[d] = true
	w.traits |= d.Head.Traits
	head := w.headOf(d)
	w.count(d.file.pkg.Path, head.hash)
	w.follow(head)
}

func (w *walk) useBody(d *decl) {
	w.useHead(d)
	if w.bodies[d] || d.BodyStart == 0 {
		return
	}
	w.bodies[d] = true
	w.traits |= d.Body.Traits
	w.count(d.file.pkg.Path, w.functionHash(d))
	w.follow(w.bodyOf(d))
}

// functionHash ties a body to its signature, so that swapping two bodies is a change.
func (p *Program) functionHash(d *decl) gosrc.Hash {
	text := slices.Concat(p.headOf(d).hash[:], p.bodyOf(d).hash[:])
	if d.Runs {
		text = strconv.AppendInt(text, int64(d.startIndex), 10)
	}
	return gosrc.HashOf(text)
}

// useFiles follows all that some files mention. The caller keys their own text.
func (w *walk) useFiles(files ...[]*File) {
	for _, file := range slices.Concat(files...) {
		w.traits |= file.Traits
		for _, d := range file.Decls {
			for _, code := range []gosrc.Code{d.Head, d.Body} {
				resolved := w.resolve(file, code)
				w.count(file.pkg.Path, resolved.hash)
				w.follow(resolved)
			}
		}
	}
}

// useWhole counts all of a package. One from outside goes under its module's name.
func (w *walk) useWhole(path string) {
	if p := w.graph[path]; !p.Standard {
		w.count(groupOf(path, p), gosrc.HashOf(path+" "+w.digests(path).Whole))
	}
}

// modulePrefix starts the name of a group that is a module from outside.
const modulePrefix = "the module "

func groupOf(path string, p *gosrc.Package) string {
	if p.Dir != "" {
		return path
	}
	module, _, _ := strings.Cut(p.Version, "@")
	return modulePrefix + module
}

// describe names a group for people.
func (p *Program) describe(group string) string {
	if pkg := p.graph[group]; pkg != nil && pkg.Dir != "." {
		return pkg.Dir
	}
	return group
}
