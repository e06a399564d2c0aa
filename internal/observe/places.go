package observe

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/sys"
)

// A Layout says where a check's commands work. All its paths are real.
type Layout struct {
	// Snapshot is the root of the tree that they see, and GitDir is its git directory.
	Snapshot, GitDir string
	// Checkout is the root of the user's own working tree.
	Checkout string
	// Own lists the directories that hold only what Treemark keeps or derives from the tree.
	Own []string
	// Getenv answers as it does in the commands.
	Getenv func(name string) string
}

// GoCaches lists where the go command keeps what it has built and downloaded.
func (l Layout) GoCaches() []string {
	caches, _ := os.UserCacheDir()
	goPath, _, _ := strings.Cut(l.Getenv("GOPATH"), string(os.PathListSeparator))
	goPath = cmp.Or(goPath, filepath.Join(l.Getenv("HOME"), "go"))
	dirs := []string{
		cmp.Or(l.Getenv("GOCACHE"), filepath.Join(caches, "go-build")),
		cmp.Or(l.Getenv("GOMODCACHE"), filepath.Join(goPath, "pkg")),
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) })
}

// A place is a part of the file system, by what a use of it means.
type place int

const (
	elsewhere place = iota
	inSnapshot
	inGitDir
	inCheckout
	// inToolCache holds what tools can work out again, and some tools that were installed there.
	inToolCache
	// noInput holds nothing that a verdict could depend on.
	noInput
)

// A placeMap finds the place of a path.
type placeMap struct {
	dirs map[string]place
	// temp is the system's directory for temporary files.
	temp string
	// goRoots says of each directory that was asked about whether it holds a Go toolchain.
	goRoots map[string]bool
}

func newPlaceMap(layout Layout) *placeMap {
	m := &placeMap{dirs: map[string]place{}, temp: sys.RealPath(os.TempDir()), goRoots: map[string]bool{}}
	add := func(p place, dirs ...string) {
		for _, dir := range dirs {
			if filepath.IsAbs(dir) {
				m.dirs[sys.RealPath(dir)] = p
			}
		}
	}
	home := layout.Getenv("HOME")
	caches, _ := os.UserCacheDir()
	settings, _ := os.UserConfigDir()

	add(inToolCache, caches, filepath.Join(m.temp, "node-compile-cache"))
	for _, name := range []string{".npm", ".cargo/.global-cache", ".gradle/caches", ".gradle/daemon"} {
		add(inToolCache, filepath.Join(home, name))
	}
	add(noInput, layout.GoCaches()...)
	add(noInput, filepath.Join(caches, "treemark"), filepath.Join(settings, "go", "telemetry"))
	// The way to a name server changes with the network. Asking one limits a pass to a day.
	add(noInput, "/etc/resolv.conf", "/run/systemd", "/run/nscd", "/var/lib/sss")
	add(inCheckout, layout.Checkout)
	add(noInput, layout.Own...)
	add(inSnapshot, layout.Snapshot)
	add(inGitDir, layout.GitDir)
	return m
}

// find returns the innermost place that holds a path, and the path from there, with slashes.
func (m *placeMap) find(path string) (p place, rest string) {
	if isVirtual(path) {
		return noInput, ""
	}
	for dir := path; ; dir = filepath.Dir(dir) {
		if p, found := m.dirs[dir]; found {
			rest, _ = cutDir(path, dir)
			return p, filepath.ToSlash(rest)
		}
		if dir == filepath.Dir(dir) {
			return elsewhere, ""
		}
	}
}

// goRootOf returns the Go toolchain whose sources or tools include a path, or "".
func (m *placeMap) goRootOf(path string) string {
	for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if name := filepath.Base(dir); name != "src" && name != "pkg" {
			continue
		}
		root := filepath.Dir(dir)
		if _, known := m.goRoots[root]; !known {
			m.goRoots[root] = sys.Exists(filepath.Join(root, "VERSION")) &&
				sys.Exists(filepath.Join(root, "src", "cmd", "go"))
		}
		if m.goRoots[root] {
			return root
		}
	}
	return ""
}

// isGoCacheEntry recognises a build cache that `go env -w` has moved, by the names of its files.
func isGoCacheEntry(path string) bool {
	const hashSize = 64
	name := filepath.Base(path)
	isEntry := len(name) == hashSize+2 && (strings.HasSuffix(name, "-a") || strings.HasSuffix(name, "-d"))
	return isEntry && filepath.Base(filepath.Dir(path)) == name[:2]
}

// isInstalled reports whether a path in a tool's cache belongs to a package that was installed there.
func isInstalled(path string) bool {
	path = filepath.ToSlash(path)
	return strings.Contains(path, "/site-packages/") || strings.Contains(path, "/node_modules/")
}

// isVirtual reports whether a path is the root or belongs to the kernel.
func isVirtual(path string) bool {
	top, rest, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	return top == "" || top == "proc" || top == "sys" || top == "dev" && !strings.HasPrefix(rest, "shm/")
}

// cutDir returns a clean path as seen from dir, if it is dir or lies below it.
func cutDir(path, dir string) (rest string, found bool) {
	if path == dir {
		return ".", true
	}
	if rest, found = strings.CutPrefix(path, dir); found && os.IsPathSeparator(rest[0]) {
		return rest[1:], true
	}
	return "", false
}
