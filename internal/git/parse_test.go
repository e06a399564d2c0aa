package git

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/dev/gittest"
)

// A newer git may add a variable that leads to the repository.
func TestCleanEnvCoversGitsList(t *testing.T) {
	var env []string
	for _, name := range strings.Fields(gittest.New(t).Git("rev-parse", "--local-env-vars")) {
		env = append(env, name+"=x")
	}
	env = append(env, "GIT_EXEC_PATH=/core", "PATH=/core:/core:/bin", "GIT_AUTHOR_NAME=x", "GIT_SSH=kept")
	// Git never sets GIT_CONFIG_COUNT itself, so that one is the user's.
	if got, want := CleanEnv(env), []string{"GIT_CONFIG_COUNT=x", "PATH=/bin", "GIT_SSH=kept"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzListing(f *testing.F) {
	const valid = "040000 tree 1\ta\x00100644 blob 2\ta/b\tc\x00120000 blob 3\tlink\x00"
	if listing, err := parseListing("root", valid); err != nil || len(listing.Files) != 2 {
		f.Fatalf("the valid seed gave %v, %v", listing, err)
	}
	f.Add(valid, "a/x/y")
	f.Fuzz(func(t *testing.T, out, path string) {
		listing, err := parseListing("root", out)
		if err != nil {
			return
		}
		walked := 0
		listing.Walk(".", func(filetree.Entry) { walked++ })
		if walked > len(listing.Files) {
			t.Errorf("walked %d of %d files", walked, len(listing.Files))
		}
		if owner, _ := listing.Nearest(path); owner.Path != "." && !strings.HasPrefix(path, owner.Path) {
			t.Errorf("%q is owned by %q", path, owner.Path)
		}
	})
}

func FuzzChanges(f *testing.F) {
	const valid = "M\x00a\nb\x00D\x00c\x00"
	if changes, err := parseChanges(valid); len(changes) != 2 {
		f.Fatalf("the valid seed gave %q, %v", changes, err)
	}
	f.Add(valid)
	f.Fuzz(func(t *testing.T, out string) {
		if changes, err := parseChanges(out); err == nil && 2*len(changes) != len(SplitNUL(out)) {
			t.Errorf("%q gave only %q", out, changes)
		}
	})
}

func FuzzObjects(f *testing.F) {
	const valid = "3\nabc\nx missing\n0\n\n"
	f.Add(valid)
	f.Fuzz(func(t *testing.T, out string) {
		err := parseObjects(strings.NewReader(out), 3, func(_ int, _ int64, object io.Reader) error {
			content, _ := io.ReadAll(object)
			if !strings.Contains(out, string(content)) {
				t.Errorf("%q is not in %q", content, out)
			}
			return nil
		})
		if out == valid && err != nil {
			t.Errorf("the valid seed gave %v", err)
		}
	})
}
