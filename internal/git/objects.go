package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// maxObject bounds what is read into memory. Sources and documents are far smaller.
const maxObject = 64 << 20

var errTooLarge = errors.New("a text file is larger than 64 MiB")

// ReadObjects calls visit with the index and the content of each named object
// that exists. The content is valid only during the call.
func (r *Repo) ReadObjects(ctx context.Context, names []string, visit func(i int, content []byte) error) error {
	var content []byte
	return r.streamObjects(ctx, names, func(i int, size int64, object io.Reader) (err error) {
		if content, err = readInto(content, object, size); err != nil {
			return err
		}
		return visit(i, content)
	})
}

// readInto reads only the start of a binary file over 64 MiB. A text file of that size is an error.
func readInto(buffer []byte, object io.Reader, size int64) ([]byte, error) {
	wanted := size
	if size > maxObject {
		wanted = 8 << 10
	}
	buffer = slices.Grow(buffer[:0], int(wanted))[:wanted]
	if _, err := io.ReadFull(object, buffer); err != nil {
		return nil, err
	}
	if size > maxObject && bytes.IndexByte(buffer, 0) < 0 {
		return nil, errTooLarge
	}
	return buffer, nil
}

// An objectVisitor is given the index of an object among those asked for, and its content.
type objectVisitor func(i int, size int64, content io.Reader) error

func (r *Repo) streamObjects(ctx context.Context, names []string, visit objectVisitor) error {
	if len(names) == 0 {
		return nil
	}
	read := func(out io.Reader) error { return parseObjects(out, len(names), visit) }
	args := SmallMemory("cat-file", "--batch=%(objectsize)", "--buffer")
	return r.Stream(ctx, strings.NewReader(Terminate(names, "\n")), read, args...)
}

func parseObjects(out io.Reader, count int, visit objectVisitor) error {
	reader := bufio.NewReaderSize(out, 64<<10)
	for i := range count {
		header, err := reader.ReadString('\n')
		if err != nil {
			return err
		}
		if strings.HasSuffix(header, " missing\n") {
			continue
		}
		size, err := strconv.ParseInt(strings.TrimSpace(header), 10, 64)
		if err != nil || size < 0 {
			return fmt.Errorf("git cat-file printed %q, which is not the size of an object", header)
		}
		content := &io.LimitedReader{R: reader, N: size}
		if err := visit(i, size, content); err != nil {
			return err
		}
		if _, err := io.CopyN(io.Discard, reader, content.N+1); err != nil { // A newline follows.
			return err
		}
	}
	return nil
}

// Resolve returns the id that each revision names, or "" if it names nothing.
func (r *Repo) Resolve(ctx context.Context, revisions ...string) ([]string, error) {
	if len(revisions) == 0 {
		return nil, nil
	}
	for _, revision := range revisions {
		if strings.ContainsAny(revision, "\n\x00") {
			return nil, fmt.Errorf("%q is not a revision", revision)
		}
	}
	out, err := r.OutputWithStdin(ctx, Terminate(revisions, "\n"), "cat-file", "--batch-check=%(objectname)", "--buffer")
	if err != nil {
		return nil, err
	}
	ids := SplitLines(out)
	if len(ids) != len(revisions) {
		return nil, fmt.Errorf("git cat-file answered %d of %d questions", len(ids), len(revisions))
	}
	for i, id := range ids {
		if strings.Contains(id, " ") { // "NAME missing" or "NAME ambiguous"
			ids[i] = ""
		}
	}
	return ids, nil
}

// A Commit is a commit's id with its tree's. Both are empty if there is none.
type Commit struct{ ID, Tree string }

// Commits peels each revision to a commit.
func (r *Repo) Commits(ctx context.Context, revisions ...string) ([]Commit, error) {
	var questions []string
	for _, revision := range revisions {
		questions = append(questions, revision+"^{commit}", revision+"^{commit}^{tree}")
	}
	ids, err := r.Resolve(ctx, questions...)
	if err != nil {
		return nil, err
	}
	commits := make([]Commit, len(revisions))
	for i := range commits {
		commits[i] = Commit{ID: ids[2*i], Tree: ids[2*i+1]}
	}
	return commits, nil
}

// Commit returns the commit that a user's revision names, or an error.
func (r *Repo) Commit(ctx context.Context, revision string) (Commit, error) {
	commits, err := r.Commits(ctx, revision)
	if err != nil {
		return Commit{}, err
	}
	if commits[0].Tree == "" {
		return Commit{}, fmt.Errorf("%q is not a commit here: check the name, or run `git fetch`", revision)
	}
	return commits[0], nil
}

// FetchMissing downloads, in one request, the files of a tree that a partial
// clone has left out. In any other repository it does nothing.
func (r *Repo) FetchMissing(ctx context.Context, tree string, settings Settings) error {
	remote := settings.Get("extensions.partialclone")
	for _, name := range settings.Remotes() {
		if settings.Get("remote."+name+".promisor") == "true" {
			remote = name
		}
	}
	if remote == "" {
		return nil
	}
	out, err := r.Output(ctx, "rev-list", "--objects", "--no-object-names", "--missing=print", tree)
	if err != nil {
		return err
	}
	var missing []string
	for _, line := range SplitLines(out) {
		if id, ok := strings.CutPrefix(line, "?"); ok {
			missing = append(missing, id)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	// From a scratch view too, the download belongs in the repository itself.
	_, err = r.With("GIT_OBJECT_DIRECTORY="+r.ObjectDir()).OutputWithStdin(ctx, Terminate(missing, "\n"),
		"-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet", "--no-tags", "--no-write-fetch-head",
		"--no-auto-gc", "--recurse-submodules=no", "--filter=blob:none", "--stdin", "--", remote)
	return err
}

// ReadPath returns the content of a file in a tree or commit, or "" if the
// tree has no such path. A file that is there but cannot be read is an error.
func (r *Repo) ReadPath(ctx context.Context, tree, path string) (text string, err error) {
	out, err := r.Output(ctx, "ls-tree", "-z", "--full-tree", tree, "--", path)
	if err != nil || out == "" {
		return "", err
	}
	listing, err := parseListing(tree, out)
	if err != nil {
		return "", err
	}
	if len(listing.Files) != 1 || !listing.Files[0].Mode.Regular() {
		return "", fmt.Errorf("%s is not a regular file: replace the link or directory with the file itself", path)
	}
	return r.Output(ctx, "cat-file", "blob", listing.Files[0].ID)
}
