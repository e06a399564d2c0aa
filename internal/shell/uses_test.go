package shell

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestUses(t *testing.T) {
	for text, want := range map[string]struct{ programs, variables string }{
		"lint ./...":                             {"lint", ""},
		"timeout -s KILL 60 lint":                {"timeout lint", ""},
		"env -u A B=1 nice -n 5 lint":            {"env nice lint", ""},
		`bash -c 'lint "$TAGS"'`:                 {"bash lint", "TAGS"},
		"find . -name x -exec lint {} +":         {"lint find", ""},
		"git ls-files | xargs -n 1 lint":         {"git xargs lint", ""},
		`tool=lint; "$tool" --on "${HOST:-x}"`:   {"lint", "tool HOST"},
		`test -z "$(gofmt -l .)" && echo $OTHER`: {"gofmt", "OTHER"},
		"cd web && ./run.sh":                     {"./run.sh", ""},
		"mise exec -- lint":                      {"mise", ""},
		`tool=bin/lint; ${tool#bin/}`:            {"lint", "tool"},
	} {
		line, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		uses := line.Uses()
		got := []string{strings.Join(uses.Programs, " "), strings.Join(uses.Variables, " ")}
		if diff := cmp.Diff([]string{want.programs, want.variables}, got); diff != "" {
			t.Errorf("%s:\n%s", text, diff)
		}
	}
}

func TestFilesGoWhereTheLineSays(t *testing.T) {
	for text, want := range map[string]string{
		"lint # why":       `lint "$@" # why`,
		`lint "$@" --fast`: `lint "$@" --fast`,
	} {
		line, err := Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff([]string{"sh", "-c", want, "sh", "./-odd"}, line.Command([]string{"-odd"})); diff != "" {
			t.Error(diff)
		}
	}
}
