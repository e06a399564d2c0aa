package main

import (
	"fmt"
	"go/scanner"
	"go/token"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// opposites are the one-token faults. Each keeps the code compiling and formatted.
var opposites = map[token.Token]token.Token{
	token.EQL: token.NEQ, token.NEQ: token.EQL, token.LSS: token.LEQ, token.LEQ: token.LSS,
	token.GTR: token.GEQ, token.GEQ: token.GTR, token.LAND: token.LOR, token.LOR: token.LAND,
}

// A site is an operator in a file.
type site struct {
	file     string
	offset   int
	operator token.Token
}

// faults compares verdicts on -repo as it is, and then with one random operator changed at a time.
func faults(b *bench) {
	r := b.clone(*ownRepo, 1)
	d := newDuel(r)
	// A fault can make a loop endless.
	d.ours.env = append(d.ours.env, "GOFLAGS=-timeout=40s")
	d.plain.env = append(d.plain.env, "GOFLAGS=-timeout=40s")
	d.run("HEAD")
	failuresWhenClean := d.failures
	sites := r.operators()
	random := rand.New(rand.NewPCG(1, 1))
	for range *replayed {
		s := sites[random.IntN(len(sites))]
		source := string(must(os.ReadFile(filepath.Join(r.path, s.file))))
		r.write(s.file, source[:s.offset]+opposites[s.operator].String()+source[s.offset+len(s.operator.String()):])
		d.run(fmt.Sprintf("%s, byte %d", s.file, s.offset))
		r.write(s.file, source)
	}
	header("Faults", "Plain failures when clean", "Plain failures in all", "Verdicts that differ")
	row(fmt.Sprint(*replayed), fmt.Sprint(failuresWhenClean), fmt.Sprint(d.failures), fmt.Sprint(d.differences))
}

func (r repo) operators() (sites []site) {
	for path := range strings.Lines(r.sh(`go list -f '{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}' ./... | grep .`)) {
		path = strings.TrimSpace(path)
		source := must(os.ReadFile(path))
		file := token.NewFileSet().AddFile(path, -1, len(source))
		var tokens scanner.Scanner
		tokens.Init(file, source, nil, 0)
		for position, kind, _ := tokens.Scan(); kind != token.EOF; position, kind, _ = tokens.Scan() {
			if _, hasOpposite := opposites[kind]; hasOpposite {
				sites = append(sites, site{must(filepath.Rel(r.path, path)), file.Offset(position), kind})
			}
		}
	}
	return sites
}
