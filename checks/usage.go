package checks

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/marker"
)

// A Usage is what a command and its descendants were seen to use.
// [Exec.Dependence] turns it into the facts of a pass.
type Usage struct {
	// Start is when the command started.
	Start time.Time
	// Traced means that a tracer saw the command's system calls.
	Traced bool
	// Hidden, if set, says why the command may have used more than is listed here.
	Hidden string

	// Paths has the files, directories and sockets, by absolute path with no link on the way.
	Paths map[string]Access
	// Times says how often each path in the tree was used, if a tracer counted.
	Times map[string]int
	// Programs names the programs that it looked for on PATH.
	Programs []string
	// Addresses lists where it connected to a server that it did not start, as "host:port".
	Addresses []string
	// MayConnect means that it may have used servers which are not listed.
	MayConnect bool
	// Subprocess means that it started another program.
	Subprocess bool

	// Variables lists the variables that it read, unless AllVariables says that it may have read any.
	Variables    []string
	AllVariables bool
}

// An Access is the set of ways in which one path was used.
type Access uint16

// The ways to use a path.
const (
	Probed    Access = 1 << iota // it asked whether the path exists, or what it is
	Read                         // it opened the file to read
	Listed                       // it read the names in the directory
	Executed                     // it ran the file, or the go command read it as source
	Connected                    // it connected to the socket
	Written                      // it opened the path to write, or removed it
	Made                         // it created the path
	Missing                      // nothing was there when it first looked
	ByProgram                    // some program other than git used it
	Loaded                       // it opened the file only to read: without a tracer, Read may be a guess
)

// Has reports whether the set has any of the ways.
func (a Access) Has(ways Access) bool { return a&ways != 0 }

// Add puts more uses of a path into the usage.
func (u *Usage) Add(path string, access Access) {
	if u.Paths == nil {
		u.Paths = map[string]Access{}
	}
	if _, known := u.Paths[path]; known {
		access &^= Missing
	}
	u.Paths[path] |= access
}

// Merge adds what a later command used.
func (u *Usage) Merge(later Usage) {
	if u.Start.IsZero() || len(u.Paths) == 0 {
		u.Start = later.Start
	}
	for path, access := range later.Paths {
		u.Add(path, access)
	}
	u.Hidden = cmp.Or(u.Hidden, later.Hidden)
	u.Programs = slices.Concat(u.Programs, later.Programs)
	u.Addresses = slices.Concat(u.Addresses, later.Addresses)
	u.Variables = slices.Concat(u.Variables, later.Variables)
	u.MayConnect = u.MayConnect || later.MayConnect
	u.Subprocess = u.Subprocess || later.Subprocess
	u.AllVariables = u.AllVariables || later.AllVariables
}

// A Scope says what a unit's key already covers, and so which uses need a fact.
type Scope struct {
	// WholeTree means that the key holds the whole tree.
	WholeTree bool
	// Files lists the files that the command was handed to judge one by one.
	Files []string
	// Declared means that, where the command's use of the tree cannot be seen,
	// Assumed stands for that use instead of the whole tree.
	Declared bool
	Assumed  []marker.Ref
	// Failed asks for a hint.
	Failed bool
}

// A Dependence is what a verdict depends on beyond its unit's key.
type Dependence struct {
	// Seen is for [marker.Pass.Seen] or [Failure.Seen].
	Seen marker.Manifest
	// WholeTreeReason says why Seen holds the whole tree, if it does.
	WholeTreeReason string
	// Fault, if set, is why the unit must fail even though its command passed.
	Fault string
	// Hint, if set, belongs at the end of a failure's output.
	Hint string
}

// FilesRef names the fact about the content of all the files that a list covers.
func FilesRef(patterns glob.List) marker.Ref {
	return marker.Ref{Kind: marker.Files, Name: strings.Join(patterns, "\n")}
}
