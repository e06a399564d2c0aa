package gosrc

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

// An Outline is a Go file as a list of declarations, each with a hash of its
// tokens and the names that it mentions. It needs no type checking.
type Outline struct {
	// Hash is of the whole text.
	Hash Hash
	// NameEnd is the offset just after the package's name.
	NameEnd int
	Imports []Import
	Decls   []*Decl
	// Constraint is its go:build line, which may choose the language version.
	Constraint string
	// Always is what matters to any program that has the file, whichever parts
	// it uses: directives, and what only the compiler would refuse.
	Always []Code
	Traits Traits
}

// An Import is one import of a file. Name is empty unless the file gives one.
type Import struct{ Name, Path string }

// A DeclKind says what is declared.
type DeclKind uint8

// The kinds of declaration.
const (
	Func DeclKind = iota
	Method
	Type
	Const
	Var
)

// A Decl is one function, or one line of a type, const or var declaration.
type Decl struct {
	Kind DeclKind
	// Names has several names only for a const or a var.
	Names []string
	// Receiver is the name of a method's type.
	Receiver string
	// Head is a function's signature, or all of any other declaration. Body is the rest.
	Head, Body Code
	// BodyStart is the offset just after a function's opening brace, or 0.
	BodyStart int
	// Line is where it starts. Place is a hash of that and of its text as written.
	Line  int
	Place Hash
	// Alias is set for a type that is another name, and HasValue for a var that is given one.
	Alias, HasValue bool
	// Runs means that it does something when a program starts, whether or not it is used.
	Runs bool
	// MayWrapPrintf means that vet may learn from its body something that importers see.
	MayWrapPrintf bool
}

// Code is a run of tokens.
type Code struct {
	Hash Hash
	// Mentions lists the names in it, each once.
	Mentions []Mention
	Traits   Traits
}

// A Mention is a name, as in x, a name with a selector, as in x.y, or only a selector, as in f().y.
type Mention struct{ Name, Selector string }

// A Hash is 128 bits of SHA-256.
type Hash [16]byte

// HashOf hashes some text.
func HashOf[T string | []byte](text T) Hash {
	sum := sha256.Sum256([]byte(text))
	return Hash(sum[:16])
}

// ReadOutline returns nil for a file that does not parse.
func ReadOutline(source []byte) *Outline {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", source, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	r := &outliner{source: source, file: files.File(file.Pos()), Outline: &Outline{Hash: HashOf(source)}}
	r.NameEnd = r.file.Offset(file.Name.End())
	for _, spec := range file.Imports {
		imported := Import{}
		imported.Path, _ = strconv.Unquote(spec.Path.Value)
		if spec.Name != nil {
			imported.Name = spec.Name.Name
		}
		r.Imports = append(r.Imports, imported)
	}
	for _, decl := range file.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			r.function(decl)
		case *ast.GenDecl:
			r.group(decl)
		}
	}
	r.directives(file)
	if r.Traits&Cancels != 0 && r.usesEveryCancel(file) {
		r.Traits &^= Cancels
	}
	return r.Outline
}

type outliner struct {
	*Outline
	source []byte
	file   *token.File
}

func (r *outliner) text(from, to token.Pos) []byte {
	return r.source[r.file.Offset(from):r.file.Offset(to)]
}

func (r *outliner) add(d *Decl, node ast.Node) {
	d.Line = r.file.PositionFor(node.Pos(), false).Line
	d.Place = HashOf(append(strconv.AppendInt(nil, int64(d.Line), 10), r.text(node.Pos(), node.End())...))
	ast.Inspect(node, func(inner ast.Node) bool {
		switch inner := inner.(type) {
		case *ast.Ellipsis:
			d.MayWrapPrintf = d.MayWrapPrintf || mayBeAny(inner.Elt)
		case *ast.ArrayType:
			if mayBeHuge(inner.Len) { // Only the compiler refuses an array that is too large.
				r.Always = append(r.Always, r.scan(r.text(inner.Len.Pos(), inner.Len.End())))
			}
		}
		return true
	})
	r.Traits |= d.Head.Traits | d.Body.Traits
	r.Decls = append(r.Decls, d)
}

func (r *outliner) function(f *ast.FuncDecl) {
	d := &Decl{Kind: Func, Names: []string{f.Name.Name}, Head: r.scan(r.text(f.Pos(), f.Type.End()))}
	if f.Recv != nil && len(f.Recv.List) > 0 {
		d.Kind = Method
		d.Receiver = receiverName(f.Recv.List[0].Type)
	}
	d.Runs = d.Kind == Func && f.Name.Name == "init"
	if f.Body == nil {
		r.Always = append(r.Always, d.Head)
	} else {
		d.Body = r.scan(r.text(f.Body.Pos(), f.Body.End()))
		d.BodyStart = r.file.Offset(f.Body.Lbrace) + 1
	}
	r.add(d, f)
}

func (r *outliner) group(group *ast.GenDecl) {
	var repeated []byte // A const without a value repeats the one before.
	for i, spec := range group.Specs {
		text := r.text(spec.Pos(), spec.End())
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			r.add(&Decl{Kind: Type, Names: []string{spec.Name.Name}, Head: r.scan(text), Alias: spec.Assign.IsValid()}, spec)
		case *ast.ValueSpec:
			d := &Decl{Kind: Var, HasValue: len(spec.Values) > 0}
			for _, name := range spec.Names {
				d.Names = append(d.Names, name.Name)
			}
			if group.Tok == token.VAR {
				d.Runs = !r.areInert(spec.Values)
			} else {
				d.Kind = Const
				if len(spec.Values) > 0 {
					repeated = r.text(spec.Names[len(spec.Names)-1].End(), spec.End())
				}
				text = slices.Concat([]byte("const "+strings.Join(d.Names, ",")), repeated)
				if bytes.Contains(repeated, []byte("iota")) {
					text = fmt.Appendf(text, ";%d", i)
				}
			}
			d.Head = r.scan(text)
			r.add(d, spec)
		}
	}
}

// directives ties each to the line of code that follows it.
func (r *outliner) directives(file *ast.File) {
	for _, group := range file.Comments {
		for _, comment := range group.List {
			word, _, _ := strings.Cut(comment.Text, " ")
			switch {
			case word == "//go:build":
				r.Constraint = comment.Text
			case word == "//line" || word == "/*line":
				r.Always = append(r.Always, Code{Hash: r.Hash})
				r.Traits |= Renumbers
			case strings.HasPrefix(word, "//go:") && word != "//go:generate":
				next, _, _ := bytes.Cut(bytes.TrimSpace(r.source[r.file.Offset(group.End()):]), []byte("\n"))
				r.Always = append(r.Always, Code{Hash: HashOf(comment.Text + string(next))})
				r.Traits |= traitOf(word)
			}
		}
	}
}

// scan hashes tokens, so that comments and spacing do not count.
func (r *outliner) scan(text []byte) (code Code) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(text)), text, nil, 0)
	hashed := make([]byte, 0, len(text)+len(text)/2)
	// Before holds the last two tokens, the older first.
	var before [2]token.Token
	var name string
	for {
		_, kind, literal := s.Scan()
		if kind == token.EOF {
			break
		}
		if kind == token.SEMICOLON {
			literal = ""
		}
		hashed = append(append(append(hashed, byte(kind)), literal...), 0)
		switch {
		case kind != token.IDENT:
		case before[1] != token.PERIOD:
			name = literal
			code.Mentions = append(code.Mentions, Mention{Name: name})
		case before[0] == token.IDENT:
			code.Mentions = append(code.Mentions, Mention{name, literal})
			name = ""
		default:
			code.Mentions = append(code.Mentions, Mention{Selector: literal})
			name = ""
		}
		before = [2]token.Token{before[1], kind}
	}
	slices.SortFunc(code.Mentions, func(a, b Mention) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Selector, b.Selector))
	})
	code.Mentions = slices.Clone(slices.Compact(code.Mentions))
	for _, mention := range code.Mentions {
		code.Traits |= r.traitInFile(cmp.Or(mention.Selector, mention.Name))
	}
	code.Hash = HashOf(hashed)
	return code
}
