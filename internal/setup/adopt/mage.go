package adopt

import (
	"regexp"
	"strings"

	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/setup/scaffold"
)

const targets = "github.com/treemark/treemark/magefiles/targets"

const magefile = `//go:build mage

// Written by "treemark init --mage" ` + scaffold.Seal + `.

package main

import (
	//mage:import
	_ "` + targets + `"
)
`

// addMage imports the targets in a file of its own, beside any Mage files that are there.
func (p *project) addMage() error {
	path, text := "magefiles/treemark.go", magefile
	for _, file := range p.matching(glob.List{"*.go", "magefiles/*.go"}) {
		_, source, err := p.readFirst(file)
		if err != nil {
			return err
		}
		atRoot := !strings.Contains(file, "/")
		switch ours, _ := scaffold.Managed(source); {
		case ours, atRoot && !regexp.MustCompile(`(?m)^//(go:| \+)build mage\b`).MatchString(source):
			continue
		case strings.Contains(source, `"`+targets+`"`):
			return nil
		case atRoot: // Mage then ignores magefiles/.
			path = "treemark_mage.go"
		}
		// Mage refuses two targets of one name.
		if regexp.MustCompile(`(?im)^func (verify|ci|fix|classify|status|install)\(`).MatchString(source) {
			text = strings.Replace(magefile, "//mage:import", "//mage:import treemark", 1)
		}
	}
	written := len(p.editor.Changes)
	current, err := p.editor.Manage(path, text, 0o644)
	if err != nil {
		return err
	}
	if !current {
		p.note(path + " has been edited, and is left as it is")
	}
	if text != magefile && len(p.editor.Changes) > written {
		p.note("your Mage files use some of the same names, so the targets are treemark:verify, treemark:ci and so on")
	}
	_, goMod, err := p.readFirst("go.mod")
	if err != nil {
		return err
	}
	if module := strings.TrimSuffix(targets, "/magefiles/targets"); !strings.Contains(goMod, module) {
		commands := "go get -tool github.com/magefile/mage " + module + "/cmd/treemark && go mod tidy"
		if goMod == "" {
			commands = "go mod init NAME && " + commands
		}
		p.note("Mage needs Treemark in go.mod. With Go pointed at your clone of it, as its docs/adopting.md shows, run: " + commands)
	}
	return p.editor.Ignore("mage_output_file.go")
}
