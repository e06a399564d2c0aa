package edits

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/treemark/treemark/internal/git"
)

const (
	// journalsDir, in a worktree's git directory, has a directory for each fix.
	journalsDir = "treemark-undo"
	journalFile = "edits.json"
	// maxJournals is how many fixes back one can undo.
	maxJournals = 20
)

// A journal is the record of one fix, with a copy of each version of each file.
type journal struct {
	Edits []edit
	// IDLength says which hash the repository uses.
	IDLength int

	repo *git.Repo
	dir  string
}

// An edit is one file's change. Its path is bytes, which JSON keeps exactly.
type edit struct {
	Path          []byte
	Before, After version
	// Staging is set if the fix changed the index too.
	Staging *staging `json:",omitempty"`
}

// A version is what is at a path.
type version struct {
	// ID is the content's id as a blob, or "" if nothing is there.
	ID   string
	Mode fs.FileMode
	// Odd means that it is neither a regular file nor nothing.
	Odd bool `json:"-"`
}

func newJournal(repo *git.Repo, idLength int) (*journal, error) {
	dir := filepath.Join(repo.GitDir, journalsDir, fmt.Sprintf("%020d", time.Now().UnixNano()))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("nothing was fixed, since no copy of the files could be kept: %w", err)
	}
	return &journal{IDLength: idLength, repo: repo, dir: dir}, nil
}

// journalDirs lists the journals, newest first.
func journalDirs(repo *git.Repo) (dirs []string) {
	parent := filepath.Join(repo.GitDir, journalsDir)
	entries, _ := os.ReadDir(parent)
	for _, entry := range slices.Backward(entries) {
		dirs = append(dirs, filepath.Join(parent, entry.Name()))
	}
	return dirs
}

// lastJournal returns nil if there is none. One that was never saved changed nothing.
func lastJournal(repo *git.Repo) (*journal, error) {
	for _, dir := range journalDirs(repo) {
		text, err := os.ReadFile(filepath.Join(dir, journalFile))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		j := &journal{repo: repo, dir: dir}
		if err := errors.Join(err, json.Unmarshal(text, j)); err != nil {
			return nil, fmt.Errorf("the record of the last fix is damaged (%w): its copies of the files are in %s", err, dir)
		}
		return j, nil
	}
	return nil, nil
}

func (j *journal) save() error {
	text, err := json.Marshal(j)
	if err != nil {
		return err
	}
	file := filepath.Join(j.dir, journalFile)
	if err := os.WriteFile(file+".new", text, 0o600); err != nil {
		return err
	}
	if dirs := journalDirs(j.repo); len(dirs) > maxJournals {
		for _, old := range dirs[maxJournals:] {
			_ = os.RemoveAll(old)
		}
	}
	return os.Rename(file+".new", file)
}

func (j *journal) discard() { _ = os.RemoveAll(j.dir) }

func (j *journal) copyOf(v version) string { return filepath.Join(j.dir, v.ID) }

// keep copies a file into the journal, and returns the version that was copied.
func (j *journal) keep(file string) (version, error) {
	return readVersion(file, func(source *os.File) (string, error) { return j.keepContent(source) })
}

// keepFiltered keeps a blob as git would check it out at a path.
func (j *journal) keepFiltered(ctx context.Context, path, blob string) (version, error) {
	return j.keepBlob(ctx, filtered(path), blob)
}

// filtered is the options with which `git cat-file` prints a blob as it would be checked out.
func filtered(path string) []string { return []string{"--filters", "--path=" + path} }

// store writes a version into the repository as `git add` would at a path, and returns the blob's id.
func (j *journal) store(ctx context.Context, path string, v version) (string, error) {
	return j.repo.Line(ctx, "-c", "core.safecrlf=false", "hash-object", "-w", "--path="+path, "--", j.copyOf(v))
}

func (j *journal) keepContent(content io.Reader) (id string, err error) {
	temp, err := os.CreateTemp(j.dir, "new-")
	if err != nil {
		return "", err
	}
	_, err = io.Copy(temp, content)
	if err := errors.Join(err, temp.Close()); err != nil {
		return "", err
	}
	v, err := j.versionOf(temp.Name())
	if err != nil {
		return "", err
	}
	return v.ID, os.Rename(temp.Name(), j.copyOf(v))
}

// statVersion is a version without its id. Its mode is 0 if nothing is there.
func statVersion(file string) (version, error) {
	info, err := os.Lstat(file)
	if errors.Is(err, fs.ErrNotExist) {
		return version{}, nil
	}
	if err != nil || !info.Mode().IsRegular() || info.Mode().Perm() == 0 {
		return version{Odd: true}, err
	}
	return version{Mode: info.Mode().Perm()}, nil
}

// readVersion has identify give the id of a file, if there is an ordinary one.
func readVersion(file string, identify func(*os.File) (string, error)) (version, error) {
	v, err := statVersion(file)
	if err != nil || v.Odd || v.Mode == 0 {
		return v, err
	}
	source, err := os.Open(file)
	if err != nil {
		return v, err
	}
	defer source.Close()
	v.ID, err = identify(source)
	return v, err
}

func (j *journal) versionOf(file string) (version, error) { return readVersion(file, j.blobID) }

// blobID hashes a file as git does a blob, so that it can be compared with a tree's entry.
func (j *journal) blobID(source *os.File) (string, error) {
	info, err := source.Stat()
	if err != nil {
		return "", err
	}
	hash := sha1.New()
	if j.IDLength == 2*sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", info.Size())
	_, err = io.Copy(hash, source)
	return hex.EncodeToString(hash.Sum(nil)), err
}
