package adopt

import (
	"regexp"
	"strings"

	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/setup/pin"
	"github.com/treemark/treemark/internal/setup/scaffold"
)

const targets = config.ModulePath + "/magefiles/targets"

// targetNames is the functions of that package.
const targetNames = "CI|Classify|Fix|Install|Log|Status|Test|Verify|Watch"

const magefile = `//go:build mage

// Written by "treemark init --mage" ` + scaffold.Seal + `.

package main

import (
	//mage:import
	_ "` + targets + `"
)
`

// addMage imports the targets in a file of its own. That file must be in the
// pin's module: anywhere else, `go mod tidy` would add Treemark to the user's.
func (p *project) addMage() error {
	pinned, err := pin.Ensure(p.editor, pin.MagePath)
	if err != nil {
		return err
	}
	path, clashes, err := p.placeMagefile(pinned)
	if err != nil || path == "" {
		return err
	}
	text, example := magefile, "ci"
	if clashes {
		text = strings.Replace(magefile, "//mage:import", "//mage:import treemark", 1)
		example = "treemark:ci"
	}
	written := len(p.editor.Changes)
	current, err := p.editor.Manage(path, text, 0o644)
	switch {
	case err != nil:
		return err
	case !current:
		p.note(path + " has been edited, and is left as it is")
	case len(p.editor.Changes) > written:
		p.note("run the Mage targets like this: " + pinned.Go() + " tool mage " + example)
	}
	return p.editor.Ignore("mage_output_file.go")
}

// placeMagefile finds the place beside the Mage files of the pin's module, or "" if one of them
// imports the targets already. Mage refuses two targets of one name, so it also looks for a clash.
func (p *project) placeMagefile(pinned pin.Pin) (path string, clashes bool, err error) {
	path, neighbours := pin.OwnDir+"/treemark.go", glob.List{pin.OwnDir + "/*.go"}
	if pinned.Dir == "." {
		path, neighbours = "magefiles/treemark.go", glob.List{"*.go", "magefiles/*.go"}
	}
	mageTag := regexp.MustCompile(`(?m)^//(go:| \+)build mage\b`)
	sameName := regexp.MustCompile(`(?im)^func (` + targetNames + `)\(`)
	for _, file := range p.listing.Files {
		if !neighbours.Match(file.Path) {
			continue
		}
		_, source, err := p.readFirst(file.Path)
		if err != nil {
			return "", false, err
		}
		atRoot := !strings.Contains(file.Path, "/")
		ours, _ := scaffold.Managed(source)
		switch {
		case ours, atRoot && !mageTag.MatchString(source):
			continue
		case strings.Contains(source, `"`+targets+`"`) && strings.Contains(source, "mage:import"):
			return "", false, nil
		case atRoot: // Mage then ignores magefiles/.
			path = "treemark_mage.go"
		}
		clashes = clashes || sameName.MatchString(source)
	}
	return path, clashes, nil
}
