package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/sys"
)

// An IndexEntry is what an index has at a path. The zero value is nothing.
type IndexEntry struct {
	Mode filetree.Mode
	ID   string
	// Special means that it is unmerged, or that git is told to overlook its file.
	Special bool
}

// WithIndex returns a copy of r that uses another index file.
func (r *Repo) WithIndex(file string) *Repo {
	other := r.With("GIT_INDEX_FILE=" + file)
	other.IndexFile = file
	return other
}

// CommitsOnlyPaths reports whether a hook was called by `git commit PATH`. Git then commits
// a temporary index, and holds the user's own in its lock file, which this returns.
func (r *Repo) CommitsOnlyPaths() (ownIndex string, ok bool) {
	return filepath.Join(r.GitDir, "index.lock"), strings.HasPrefix(filepath.Base(r.IndexFile), "next-index-")
}

// IndexEntries reads the index.
func (r *Repo) IndexEntries(ctx context.Context) (map[string]IndexEntry, error) {
	out, err := r.Output(ctx, "ls-files", "-z", "--stage", "-v")
	if err != nil {
		return nil, err
	}
	entries := map[string]IndexEntry{}
	for _, record := range SplitNUL(out) {
		head, path, _ := strings.Cut(record, "\t")
		fields := strings.Fields(head) // tag, mode, id, stage
		if len(fields) != 4 {
			return nil, fmt.Errorf("git ls-files printed %q, which is not an entry", record)
		}
		entries[path] = IndexEntry{Mode: filetree.Mode(fields[1]), ID: fields[2], Special: fields[0] != "H"}
	}
	return entries, nil
}

// SetIndexEntries changes the user's index, all at once. Git runs in a session of its own and reads
// a file, so that whatever stops us, it neither leaves the index locked nor sees half of the list.
func (r *Repo) SetIndexEntries(entries map[string]IndexEntry, idLength int) error {
	dir, err := sys.TempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var list []byte
	for path, entry := range entries {
		if entry.ID == "" {
			entry = IndexEntry{Mode: "0", ID: strings.Repeat("0", idLength)}
		}
		list = fmt.Appendf(list, "%s %s\t%s\x00", entry.Mode, entry.ID, path)
	}
	file := filepath.Join(dir, "entries")
	if err := os.WriteFile(file, list, 0o600); err != nil {
		return err
	}
	stdin, err := os.Open(file)
	if err != nil {
		return err
	}
	defer stdin.Close()
	cmd := exec.Command("git", "update-index", "-z", "--index-info")
	cmd.Dir = r.Root
	cmd.Env = r.env
	cmd.Stdin = stdin
	sys.Detach(cmd)
	_, err = cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &Error{Args: cmd.Args[1:], ExitCode: exit.ExitCode(), Stderr: string(exit.Stderr)}
	}
	return err
}
