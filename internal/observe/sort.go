package observe

import (
	"cmp"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// Uses is a command's usage, sorted by the kind of fact that each part needs.
type Uses struct {
	// Tree and Checkout have the paths in the snapshot and in the user's own working tree, from their roots.
	Tree, Checkout map[string]checks.Access
	// Outside names the facts about paths elsewhere, and Unsettled those that
	// something else changed while the command ran.
	Outside, Unsettled []marker.Ref
	// MayHaveRead names a file elsewhere that it changed, and may or may not have read first.
	MayHaveRead string

	// Index means that it read git's list of all the files.
	Index bool
	// History means that it looked at commits or refs. Refs names the refs, or directories of them.
	History bool
	Refs    []string

	// Ports lists the addresses on this machine that it dialled.
	Ports []string
	// Sockets lists the files of the running servers that it connected to.
	Sockets []string
	// Host names another machine that it reached, if there was one.
	Host string
}

// A sorter sorts one usage.
type sorter struct {
	Uses
	used   checks.Usage
	layout Layout
	places *placeMap
	// writtenIn has the directories in which the command made or changed something.
	writtenIn map[string]bool
}

// Sort sorts a usage, and leaves out all that is no input.
func Sort(used checks.Usage, layout Layout) Uses {
	s := &sorter{used: used, layout: layout, places: newPlaceMap(layout), writtenIn: map[string]bool{}}
	s.Tree = map[string]checks.Access{}
	s.Checkout = map[string]checks.Access{}
	for path, access := range used.Paths {
		if access.Has(checks.Made | checks.Written) {
			s.writtenIn[filepath.Dir(path)] = true
		}
	}
	for path, access := range used.Paths {
		s.sortPath(path, access)
	}
	for _, address := range used.Addresses {
		s.sortAddress(address)
	}
	return s.Uses
}

func (s *sorter) sortPath(path string, access checks.Access) {
	// Without a tracer, a file is known to be made only by its being there now.
	if !s.used.Traced && access.Has(checks.Missing) && access.Has(checks.Written) && sys.Exists(path) {
		access |= checks.Made
	}
	where, rest := s.places.find(path)
	if where != noInput && access.Has(checks.Connected) && !access.Has(checks.Made|checks.Missing) {
		s.Sockets = append(s.Sockets, path)
		return
	}
	switch where {
	case inSnapshot:
		s.Tree[rest] = access
	case inGitDir:
		s.sortGitFile(rest, access)
	case inCheckout:
		s.Checkout[rest] = access
		s.sortOutside(path, access)
	case inToolCache:
		if access.Has(checks.Executed) || isInstalled(path) {
			s.sortOutside(path, access)
		}
	case elsewhere:
		s.sortOutside(path, access)
	case noInput:
	}
}

// sortGitFile tells history from what git reads merely to find the repository.
// Git looks for a ref's own file before it looks in packed-refs, which shows the refs that matter.
func (s *sorter) sortGitFile(name string, access checks.Access) {
	isRead := access.Has(checks.Read | checks.Listed)
	switch top, _, isBelow := strings.Cut(name, "/"); {
	case name == "index":
		s.Index = s.Index || isRead
	case top == "refs" && isBelow && (isRead || access.Has(checks.Missing)):
		s.History = true
		s.Refs = append(s.Refs, name)
	case top == "reftable" && isRead, name == "packed-refs" && isRead && access.Has(checks.ByProgram):
		s.History = true
		s.Refs = append(s.Refs, "refs")
	case name == "HEAD":
		s.History = s.History || isRead && access.Has(checks.ByProgram)
	case name == "packed-refs", top == "objects" && isBelow, top == "logs":
		s.History = s.History || isRead
	}
}

func (s *sorter) sortOutside(path string, access checks.Access) {
	if s.isNoInput(path, access) {
		return
	}
	if root := s.places.goRootOf(path); root != "" {
		s.Outside = append(s.Outside, marker.Ref{Kind: marker.Path, Name: filepath.Join(root, "VERSION")})
		return
	}
	ref := marker.Ref{Kind: marker.Path, Name: path}
	info, err := os.Lstat(path)
	exists := err == nil
	isDir := exists && info.IsDir()
	// Without a tracer, opening a directory is all that is seen of listing it.
	isListed := isDir && (access.Has(checks.Listed) || access.Has(checks.Read))
	if isListed {
		ref.Kind = marker.Names
	}
	changed := exists == access.Has(checks.Missing) || exists && (!isDir || isListed) && s.changedMeanwhile(path, info)
	isRewritten := changed && access.Has(checks.Written) && access.Has(checks.Read) && !isDir
	switch {
	case !s.used.Traced && s.seemsTemporary(path, changed):
	case isRewritten && (s.used.Traced || access.Has(checks.Loaded)):
		s.Outside = append(s.Outside, ref) // The pass holds while the file is as the command left it.
	case isRewritten:
		s.MayHaveRead = max(s.MayHaveRead, path)
	case changed && access.Has(checks.Written), isListed && s.writtenIn[path]:
		// The command changed it itself.
	case changed:
		s.Unsettled = append(s.Unsettled, ref)
	default:
		s.Outside = append(s.Outside, ref)
	}
}

func (s *sorter) isNoInput(path string, access checks.Access) bool {
	onlyWritten := access.Has(checks.Written) && !access.Has(checks.Read|checks.Listed|checks.Executed)
	_, isAboveSnapshot := cutDir(s.layout.Snapshot, path)
	// Which build of Treemark is installed must never matter.
	isTreemark := filepath.Base(path) == "treemark"
	return access.Has(checks.Made) || onlyWritten || isAboveSnapshot || path == s.places.temp || isTreemark ||
		isGoCacheEntry(path)
}

func (s *sorter) changedMeanwhile(path string, info fs.FileInfo) bool {
	if info.Mode()&(fs.ModeNamedPipe|fs.ModeDevice) != 0 {
		return false
	}
	since := s.used.Start
	if !s.used.Traced {
		// Only its time can show that the command wrote it, and a file's time may be a tick behind.
		since = since.Add(-10 * time.Millisecond)
	}
	changed, err := sys.ChangeTime(path)
	return err != nil || changed.After(since)
}

// seemsTemporary guesses which paths a command made itself where that could not be
// seen: those among the temporary files that changed, or whose directory there has gone.
func (s *sorter) seemsTemporary(path string, changed bool) bool {
	rest, isInTemp := cutDir(path, s.places.temp)
	if !isInTemp {
		return false
	}
	top, _, isBelow := strings.Cut(rest, string(filepath.Separator))
	return changed || isBelow && !sys.Exists(filepath.Join(s.places.temp, top))
}

// namePort is where name servers listen. One on this machine answers for other machines.
const namePort = 53

func (s *sorter) sortAddress(text string) {
	address, err := netip.ParseAddrPort(text)
	switch {
	case err != nil: // an abstract socket, whose server cannot be told from a refusal
		s.Sockets = append(s.Sockets, text)
	case isLocal(address) && address.Port() != namePort:
		s.Ports = append(s.Ports, text)
	default:
		s.Host = cmp.Or(s.Host, text)
	}
}

func isLocal(address netip.AddrPort) bool {
	return address.Addr().IsLoopback() || address.Addr().IsUnspecified()
}
