package checks

import (
	"context"
	"slices"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/marker"
)

// A Tree is the git tree that is being judged, and the machine that judges it.
// It is safe for concurrent use.
type Tree interface {
	filetree.Reader
	filetree.Streamer
	Listing() *filetree.Listing
	// Carried returns the content of an ignored file that treemark.toml carries, or nil.
	Carried(path string) []byte

	// Facts gives each ref its present value. It leaves out the variables that are never keyed.
	Facts(ctx context.Context, refs ...marker.Ref) (marker.Manifest, error)
	// Content is the fact of what a file, a link or a submodule holds.
	Content(filetree.Entry) marker.Fact
	// Matching is the content of the files that a list covers, or of all if it is nil.
	Matching(glob.List) (fact marker.Fact, foundAny bool)
	// Part returns one fact, of kind Part or Import, that stands for a whole manifest.
	Part(kind marker.Kind, name string, manifest marker.Manifest) marker.Fact
	// Surroundings is what a snapshot depends on beside the tree: the platform,
	// the carried files and the submodules.
	Surroundings(context.Context) (marker.Manifest, error)

	// Getenv and LookPath answer as they would in a check's command.
	Getenv(name string) string
	LookPath(program string) (string, error)

	// Table, Memo and SetMemo keep what is costly to work out, from run to run.
	// Any of it may be lost, and a key must cover all that its value came from.
	Table(name string) Table
	Memo(key string) ([]byte, bool)
	SetMemo(key string, value []byte)
}

// A Table is many small entries that are saved together. Keys and values hold no NUL.
type Table interface {
	Get(key string) (string, bool)
	Set(key, value string)
	Save()
}

// WholeTree is the fact that changes with any file.
func WholeTree(tree Tree) marker.Fact {
	return marker.Fact{Kind: marker.Tree, Value: tree.Listing().ID}
}

// FileUnits makes a unit of each file, which depends on that file and on shared.
func FileUnits(tree Tree, files []filetree.Entry, shared marker.Manifest) []*Unit {
	part := tree.Part(marker.Part, "", shared)
	units := make([]*Unit, len(files))
	for i, file := range files {
		units[i] = &Unit{Name: file.Path, Inputs: marker.Manifest{part, tree.Content(file)}}
	}
	return units
}

// SharedWith returns [Input.Shared] together with more facts.
func (in *Input) SharedWith(ctx context.Context, refs []marker.Ref, known ...marker.Fact) (marker.Manifest, error) {
	facts, err := in.Tree.Facts(ctx, refs...)
	return slices.Concat(in.Shared, facts, known).Sorted(), err
}

// PassAll reports that units passed, having used nothing beyond their inputs.
func PassAll(report Reporter, units ...*Unit) {
	for _, unit := range units {
		report.Pass(unit, marker.Pass{})
	}
}
