package reach

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/golang/gosrc"
)

// Slots is how many functions a run of tests can tell apart. Two that share a
// slot both count as executed when either is.
const Slots = 1 << 21

// SlotOf returns the slot that a function marks when it is entered. It depends
// only on the function's name, so it outlasts edits. Slot 0 is no function's.
func SlotOf(importPath string, d *gosrc.Decl) uint32 {
	hash := gosrc.HashOf(importPath + "." + d.Receiver + "." + d.Names[0])
	return 1 + binary.LittleEndian.Uint32(hash[:])%(Slots-1)
}

// A decl is a declaration in its package.
type decl struct {
	*gosrc.Decl
	file *File
	slot uint32
	// startIndex counts the declarations before it that run when the program starts.
	startIndex int

	head, body *resolved
}

// resolved is some code, with what its names mean in this tree.
type resolved struct {
	hash gosrc.Hash
	uses []*decl
}

func (d *decl) name() string {
	return strings.Join(slices.DeleteFunc([]string{d.file.pkg.Name, d.Receiver, d.Names[0]}, isEmpty), ".")
}

func isEmpty(s string) bool { return s == "" }

func (pkg *Package) index() {
	pkg.byName = map[string][]*decl{}
	pkg.methods = map[string][]*decl{}
	pkg.methodsByName = map[string][]*decl{}
	started := 0
	for _, file := range pkg.Sources {
		for _, parsed := range file.Decls {
			d := &decl{Decl: parsed, file: file, startIndex: started}
			pkg.decls = append(pkg.decls, d)
			if d.Runs {
				started++
			}
			if d.BodyStart > 0 {
				d.slot = SlotOf(pkg.Path, parsed)
			}
			if d.Kind == gosrc.Method {
				continue
			}
			for _, name := range d.Names {
				if name != "_" && name != "init" {
					pkg.byName[name] = append(pkg.byName[name], d)
				}
			}
		}
	}
	for _, d := range pkg.decls {
		if d.Kind == gosrc.Method {
			pkg.addMethod(d.Receiver, d)
			pkg.methodsByName[d.Names[0]] = append(pkg.methodsByName[d.Names[0]], d)
		}
	}
}

// addMethod also gives the method to the type behind an alias. Any name in the
// alias's declaration may be that.
func (pkg *Package) addMethod(receiver string, method *decl) {
	if slices.Contains(pkg.methods[receiver], method) {
		return
	}
	pkg.methods[receiver] = append(pkg.methods[receiver], method)
	for _, d := range pkg.byName[receiver] {
		if !d.Alias {
			continue
		}
		for _, mention := range d.Head.Mentions {
			pkg.addMethod(mention.Name, method)
		}
	}
}

// resolve finds what the names in some code could mean. The hash covers which
// package each imported name comes from.
func (p *Program) resolve(file *File, code gosrc.Code) *resolved {
	r := &resolved{}
	text := slices.Concat(code.Hash[:], []byte(file.Constraint))
	scopes := []*Package{file.pkg}
	for _, path := range file.dotImports {
		text = append(append(text, 0), path...)
		if pkg := p.followed(path); pkg != nil {
			scopes = append(scopes, pkg)
		}
	}
	for _, mention := range code.Mentions {
		if mention.Selector == "" {
			for _, pkg := range scopes {
				r.uses = append(r.uses, pkg.byName[mention.Name]...)
			}
		} else if path, isImport := file.imports[mention.Name]; isImport {
			text = append(append(text, 0), mention.Name+" "+path...)
			if pkg := p.followed(path); pkg != nil {
				r.uses = append(r.uses, pkg.byName[mention.Selector]...)
			}
		}
	}
	r.hash = gosrc.HashOf(text)
	return r
}

// headOf is all that a user of a declaration can depend on. For a type that
// includes the signature of each method, since they decide what it implements.
func (p *Program) headOf(d *decl) *resolved {
	if d.head != nil {
		return d.head
	}
	d.head = p.resolve(d.file, d.Head)
	text := slices.Concat(d.head.hash[:], []byte{byte(d.Kind)})
	switch d.Kind {
	case gosrc.Type:
		d.head.uses = append(d.head.uses, d.file.pkg.methods[d.Names[0]]...)
	case gosrc.Var:
		text = fmt.Appendf(text, "%d %q", d.startIndex, variablesBehind(d))
	}
	d.head.hash = gosrc.HashOf(text)
	return d.head
}

func (p *Program) bodyOf(d *decl) *resolved {
	if d.body == nil {
		d.body = p.resolve(d.file, d.Body)
	}
	return d.body
}

// variablesBehind lists the package's variables that a variable's value mentions,
// directly or through functions. Go sets those first, even if none of the functions is called.
func variablesBehind(variable *decl) (names []string) {
	pkg := variable.file.pkg
	seen := map[*decl]bool{variable: true}
	for pending := []*decl{variable}; len(pending) > 0; pending = pending[1:] {
		for _, mention := range slices.Concat(pending[0].Head.Mentions, pending[0].Body.Mentions) {
			for _, d := range pkg.meanings(mention) {
				if seen[d] || d.Kind == gosrc.Type || d.Kind == gosrc.Const {
					continue
				}
				seen[d] = true
				pending = append(pending, d)
				if d.Kind == gosrc.Var && d.HasValue {
					names = append(names, d.Names[0])
				}
			}
		}
	}
	slices.Sort(names)
	return names
}

// meanings takes a selector for every method of that name.
func (pkg *Package) meanings(mention gosrc.Mention) []*decl {
	if mention.Selector == "" {
		return pkg.byName[mention.Name]
	}
	return pkg.methodsByName[mention.Selector]
}
