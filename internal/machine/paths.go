package machine

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// Unsettled is the value of a fact about something that changed while a check used it. It never holds.
const Unsettled = "unsettled"

// maxHashed is the size above which a file counts by its timestamps. It is a disk image or a database.
const maxHashed = 512 << 20

// resolvePath does not follow a link at the end of the path. What that leads to has a fact of its own.
func resolvePath(_ context.Context, m *Machine, path string) (string, error) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return marker.Absent, nil //nolint:nilerr // That nothing is there is the fact.
	case info.IsDir():
		return marker.Directory, nil
	case info.Mode().Type() == fs.ModeSymlink:
		target, _ := os.Readlink(path)
		return "link:" + marker.Hash(target), nil
	case info.Mode().Type() == fs.ModeSocket, info.Size() > maxHashed:
		return stampOf(info).String(), nil // A server that starts again makes a new socket.
	case !info.Mode().IsRegular():
		return info.Mode().Type().String(), nil
	}
	digest := m.digestOf(path, stampOf(info))
	if isPublicFile(path, info) {
		return digest, nil
	}
	return m.conceal(digest), nil
}

func (m *Machine) digestOf(path string, found stamp) string {
	prefix := found.String() + " "
	settled := found.isSettled() // Asked before reading, which takes time.
	known, _ := m.digests().Get(path)
	if digest, isKnown := strings.CutPrefix(known, prefix); isKnown {
		return digest
	}
	digest, err := hashFile(path)
	if err != nil {
		return "unreadable"
	}
	if settled {
		m.digests().Set(path, prefix+digest)
	}
	return digest
}

// SaveDigests keeps what has been worked out about outside files for the next run.
func (m *Machine) SaveDigests() { m.digests().Save() }

func resolveNames(_ context.Context, _ *Machine, dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return marker.Absent, nil //nolint:nilerr // That it cannot be listed is the fact.
	}
	var names []byte
	for _, entry := range entries {
		names = fmt.Appendf(names, "%s %s\x00", entry.Type(), entry.Name())
	}
	return marker.ListingValue(names), nil
}

// ProgramsRef names the fact about all the programs that a check could find now.
func (m *Machine) ProgramsRef() marker.Ref {
	return marker.Ref{Kind: marker.Programs, Name: m.Getenv("PATH")}
}

// resolvePrograms stamps what each name on PATH leads to. The directories of the
// pass's own PATH are searched last, so that it holds under an editor's shorter one.
func resolvePrograms(_ context.Context, m *Machine, pathThen string) (string, error) {
	// The toolchain has a fact of its own, and Treemark's build must never matter.
	found := map[string]bool{"go": true, "gofmt": true, "treemark": true}
	searched := map[string]bool{}
	var programs []string
	for _, dir := range slices.Concat(filepath.SplitList(m.Getenv("PATH")), filepath.SplitList(pathThen)) {
		if !filepath.IsAbs(dir) || searched[sys.RealPath(dir)] {
			continue
		}
		searched[sys.RealPath(dir)] = true
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if found[strings.TrimSuffix(entry.Name(), ".exe")] {
				continue
			}
			info, err := os.Stat(filepath.Join(dir, entry.Name()))
			if err != nil || !isProgram(info) {
				continue
			}
			found[strings.TrimSuffix(entry.Name(), ".exe")] = true
			programs = append(programs, fmt.Sprint(entry.Name(), " ", info.Size(), changeTimeOf(info).UnixNano()))
		}
	}
	slices.Sort(programs)
	return marker.Hash(strings.Join(programs, "\x00")), nil
}

// VersionFiles names the facts about the files in which version managers keep
// the choice that their shims follow. The shims themselves never change.
func (m *Machine) VersionFiles() (refs []marker.Ref) {
	home := m.Getenv("HOME")
	if home == "" {
		return nil
	}
	for _, file := range []string{".tool-versions", ".config/mise/config.toml", ".pyenv/version", ".rbenv/version",
		".nodenv/version", ".rustup/settings.toml", ".volta/tools/user/platform.json"} {
		refs = append(refs, marker.Ref{Kind: marker.Path, Name: sys.RealPath(filepath.Join(home, file))})
	}
	return refs
}

func isProgram(info fs.FileInfo) bool {
	if runtime.GOOS != "windows" {
		return info.Mode().IsRegular() && info.Mode()&0o111 != 0
	}
	// The system's directories on PATH also hold logs.
	extensions := []string{"", ".exe", ".com", ".bat", ".cmd", ".ps1", ".sh"}
	return info.Mode().IsRegular() && slices.Contains(extensions, strings.ToLower(filepath.Ext(info.Name())))
}
