package git

import (
	"slices"
	"strings"
	"testing"

	"github.com/treemark/treemark/internal/gittest"
)

// A newer git may add a variable that leads to the repository.
func TestCleanEnvCoversGitsList(t *testing.T) {
	var env []string
	for _, name := range strings.Fields(gittest.New(t).Git("rev-parse", "--local-env-vars")) {
		env = append(env, name+"=x")
	}
	env = append(env, "GIT_EXEC_PATH=/core", "PATH=/core:/core:/bin", "GIT_AUTHOR_NAME=x", "GIT_SSH=kept")
	if got, want := CleanEnv(env), []string{"PATH=/bin", "GIT_SSH=kept"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzListing(f *testing.F) {
	f.Add("040000 tree 1\ta\x00100644 blob 2\ta/b\tc\x00120000 blob 3\tlink\x00", "a/x/y")
	f.Fuzz(func(t *testing.T, out, path string) {
		listing, err := parseListing("root", out)
		if err != nil {
			return
		}
		walked := 0
		listing.Walk(".", func(Entry) { walked++ })
		if walked > len(listing.Files) {
			t.Errorf("walked %d of %d files", walked, len(listing.Files))
		}
		if owner, _ := listing.Owner(path); owner.Path != "." && !strings.HasPrefix(path, owner.Path) {
			t.Errorf("%q is owned by %q", path, owner.Path)
		}
	})
}

func FuzzChanges(f *testing.F) {
	f.Add("M\x00a\nb\x00D\x00c\x00")
	f.Fuzz(func(t *testing.T, out string) {
		if changes, err := parseChanges(out); err == nil && 2*len(changes) != len(SplitNUL(out)) {
			t.Errorf("%q gave only %q", out, changes)
		}
	})
}

func FuzzObjects(f *testing.F) {
	f.Add("3\nabc\nx missing\n0\n\n")
	f.Fuzz(func(t *testing.T, out string) {
		_ = parseObjects(strings.NewReader(out), 3, func(_ int, content []byte) error {
			if !strings.Contains(out, string(content)) {
				t.Errorf("%q is not in %q", content, out)
			}
			return nil
		})
	})
}
