// Package unsaved asks a repository what would be lost if files were overwritten,
// or a branch, a stash or a worktree were removed. It changes nothing.
package unsaved

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/git"
)

// An Edit is a path, from the root, whose content is in no commit.
type Edit struct {
	Path     string
	Staged   bool // the index differs from HEAD
	Unstaged bool // the file differs from the index
	// Missing means that the only change is that the file has been deleted.
	Missing bool
	// Conflicted means that a merge has left the path unmerged.
	Conflicted bool
}

// Edits lists the changes to tracked files. Pathspecs start from dir.
func Edits(ctx context.Context, repo *git.Repo, dir string, pathspecs []string) ([]Edit, error) {
	var (
		group  errgroup.Group
		hidden []Edit
	)
	group.Go(func() (err error) {
		hidden, err = hiddenEdits(ctx, repo, dir, pathspecs)
		return err
	})
	out, err := repo.From(dir).Output(ctx, limited(pathspecs, "status", "--porcelain", "-z", "--no-renames",
		"--untracked-files=no", "--ignore-submodules=untracked")...)
	if hiddenErr := group.Wait(); err == nil {
		err = hiddenErr
	}
	var edits []Edit
	for _, record := range git.SplitNUL(out) {
		state, path := record[:2], record[3:]
		_, absent := os.Lstat(filepath.Join(repo.Root, path))
		edits = append(edits, Edit{
			Path: path, Staged: state[0] != ' ', Unstaged: state[1] != ' ' || state == "D " && absent == nil,
			Missing:    state == " D" && os.IsNotExist(absent),
			Conflicted: strings.Contains(state, "U") || state == "AA" || state == "DD",
		})
	}
	return append(edits, hidden...), err
}

// limited adds pathspecs to a command. None means the whole tree.
func limited(pathspecs []string, args ...string) []string {
	if len(pathspecs) == 0 {
		pathspecs = []string{":/"}
	}
	return slices.Concat(args, []string{"--"}, pathspecs)
}

// hiddenEdits finds the edits that assume-unchanged and skip-worktree keep out of `git status`.
func hiddenEdits(ctx context.Context, repo *git.Repo, dir string, pathspecs []string) (edits []Edit, err error) {
	out, err := repo.From(dir).Output(ctx,
		limited(pathspecs, "ls-files", "-z", "-v", "--stage", "--full-name", "--sparse")...)
	if err != nil {
		return nil, err
	}
	var flagged []filetree.Entry
	for record := range strings.SplitSeq(out, "\x00") {
		if record == "" || record[0] != 'h' && record[0] != 's' && record[0] != 'S' {
			continue
		}
		head, path, _ := strings.Cut(record, "\t")
		if isFile(repo, path) {
			flagged = append(flagged, filetree.Entry{Path: path, ID: strings.Fields(head)[2]})
		}
	}
	differing, err := notOnDisk(ctx, repo, flagged)
	for _, path := range differing {
		edits = append(edits, Edit{Path: path, Unstaged: true})
	}
	return edits, err
}

func isFile(repo *git.Repo, path string) bool {
	info, err := os.Lstat(filepath.Join(repo.Root, path))
	return err == nil && info.Mode().IsRegular()
}

// notOnDisk returns the paths of the entries whose file does not have their content.
func notOnDisk(ctx context.Context, repo *git.Repo, entries []filetree.Entry) (paths []string, err error) {
	var present []filetree.Entry
	var quoted []string
	for _, entry := range entries {
		if isFile(repo, entry.Path) {
			present, quoted = append(present, entry), append(quoted, git.Quote(entry.Path))
		} else {
			paths = append(paths, entry.Path)
		}
	}
	if len(present) == 0 {
		return paths, nil
	}
	out, err := repo.OutputWithStdin(ctx, git.Terminate(quoted, "\n"), "hash-object", "--stdin-paths")
	for i, id := range git.SplitLines(out) {
		if id != present[i].ID {
			paths = append(paths, present[i].Path)
		}
	}
	return paths, err
}

// InTheWay lists the untracked files, ignored or not, that checking out a tree would replace.
func InTheWay(ctx context.Context, repo *git.Repo, dir, tree string, pathspecs []string) (paths []string, err error) {
	// Seen from the tree, what the index lacks has been deleted.
	out, err := repo.From(dir).Output(ctx,
		limited(pathspecs, "diff-index", "--cached", "-z", "--name-status", "--no-renames", "--diff-filter=AD", tree)...)
	if err != nil {
		return nil, err
	}
	var arriving []string
	tracked := map[string]bool{}
	for change := range slices.Chunk(git.SplitNUL(out), 2) {
		if change[0] == "D" {
			arriving = append(arriving, change[1])
		} else {
			tracked[change[1]] = true
		}
	}
	for _, path := range arriving {
		for dir := filetree.Dir(path); dir != "."; dir = filetree.Dir(dir) {
			if info, err := os.Lstat(filepath.Join(repo.Root, dir)); err == nil && !info.IsDir() {
				path = dir // A file stands where a directory must go.
			}
		}
		if _, err := os.Lstat(filepath.Join(repo.Root, path)); err == nil && !tracked[path] &&
			!slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// SinceConflict lists the files that differ from what the merge in progress
// wrote, conflict markers and all. It returns false if git kept no record of that.
func SinceConflict(ctx context.Context, repo *git.Repo) (paths []string, recorded bool) {
	out, err := repo.Output(ctx, "diff", "-z", "--name-only", "--no-renames", "--no-relative", "AUTO_MERGE", "--")
	return git.SplitNUL(out), err == nil
}

// OnlyInStash lists the files of a stash whose content is neither in HEAD nor in the working tree.
func OnlyInStash(ctx context.Context, repo *git.Repo, stash string) ([]string, error) {
	var versions []filetree.Entry
	for _, side := range []string{stash, stash + "^2"} { // its files, and its index
		out, err := repo.Output(ctx, "diff-tree", "-r", "-z", "--no-renames", stash+"^1", side, "--")
		if err != nil {
			return nil, err
		}
		for change := range slices.Chunk(git.SplitNUL(out), 2) {
			versions = append(versions, filetree.Entry{Path: change[1], ID: strings.Fields(change[0])[3]})
		}
	}
	trees, err := repo.Resolve(ctx, "HEAD^{tree}", stash+"^3^{tree}")
	if err != nil {
		return nil, err
	}
	if untracked := trees[1]; untracked != "" {
		listing, err := repo.List(ctx, untracked)
		if err != nil {
			return nil, err
		}
		versions = append(versions, listing.Files...)
	}
	head, err := repo.List(ctx, trees[0])
	if err != nil {
		return nil, err
	}
	paths, err := notOnDisk(ctx, repo, slices.DeleteFunc(versions, func(version filetree.Entry) bool {
		committed, _ := head.Find(version.Path)
		isDeletion := strings.Trim(version.ID, "0") == ""
		return committed.ID == version.ID || isDeletion && !isFile(repo, version.Path)
	}))
	slices.Sort(paths)
	return slices.Compact(paths), err
}
