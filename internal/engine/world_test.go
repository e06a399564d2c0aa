package engine_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/treemark/treemark/internal/dev/gittest"
)

// A world is the module of testdata/world.txtar, in a repository.
type world struct {
	*gittest.Repo
	t         *testing.T
	random    *rand.Rand
	templates map[string]string
	places    []*place
}

// A place is where a file holds one of several texts.
type place struct {
	file    string
	choices []string
	chosen  int
}

var placePattern = regexp.MustCompile(`«([^»]*)»`)

func newWorld(t *testing.T, seed uint64) *world {
	archive, err := txtar.ParseFile("testdata/world.txtar")
	if err != nil {
		t.Fatal(err)
	}
	w := &world{Repo: gittest.Enter(t), t: t, random: rand.New(rand.NewPCG(seed, 0)), templates: map[string]string{}}
	for _, file := range archive.Files {
		w.templates[file.Name] = string(file.Data)
		for _, match := range placePattern.FindAllStringSubmatch(string(file.Data), -1) {
			w.places = append(w.places, &place{file: file.Name, choices: strings.Split(match[1], "¦")})
		}
		w.Write(file.Name, w.text(file.Name))
	}
	w.Commit("Start")
	return w
}

// text is a file with what is now chosen at each place.
func (w *world) text(file string) string {
	var chosen []string
	for _, p := range w.places {
		if p.file == file {
			chosen = append(chosen, p.choices[p.chosen])
		}
	}
	next := -1
	return placePattern.ReplaceAllStringFunc(w.templates[file], func(string) string {
		next++
		return chosen[next]
	})
}

// change edits one place, or now and then does something else that a test can notice.
func (w *world) change() (what string, undo func()) {
	value := fmt.Sprint(w.random.IntN(3))
	switch w.random.IntN(40) {
	case 0:
		w.t.Setenv("VARIABLE", value)
		return "set VARIABLE", func() {}
	case 1:
		w.Write("../home/.config/go/env", w.pick("", "GOFLAGS=-tags=extra\n", "CGO_ENABLED=0\n"))
		return "changed go env", func() {}
	case 2:
		return w.toggle(w.pick("shared.txt", "user/testdata/more"), value)
	case 3, 4:
		name := w.pick("kinds/a", "kinds/z", "kinds/z_test", "kinds/z_windows", "left/a", "user/a") + ".go"
		source := "package %s\n\nimport \"m/trail\"\n\nfunc init() { trail.Step(%q) }\n"
		return w.toggle(name, fmt.Sprintf(source, path.Dir(name), name))
	}
	p := w.places[w.random.IntN(len(w.places))]
	before := p.chosen
	choose := func(choice int) {
		p.chosen = choice
		w.Write(p.file, w.text(p.file))
	}
	choose((before + 1 + w.random.IntN(len(p.choices)-1)) % len(p.choices))
	return fmt.Sprintf("%s: %q to %q", p.file, p.choices[before], p.choices[p.chosen]), func() { choose(before) }
}

func (w *world) pick(choices ...string) string { return choices[w.random.IntN(len(choices))] }

// toggle removes a file, or writes it if it is not there.
func (w *world) toggle(file, content string) (what string, undo func()) {
	undo = func() { w.toggle(file, content) }
	if os.Remove(filepath.Join(w.Dir, file)) == nil {
		return "removed " + file, undo
	}
	w.Write(file, content)
	return "added " + file, undo
}
