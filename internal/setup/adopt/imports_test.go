package adopt

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/afero"
	"pgregory.net/rapid"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/builtin"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/dev/gittest"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/setup/scaffold"
)

// enterProject makes the repository that the files are imported into.
func enterProject(t *testing.T) *project {
	scratch := gittest.Enter(t)
	for _, file := range []string{"web/a.js", "docs/a.rst", "a.go"} {
		scratch.Write(file, "")
	}
	scratch.Write("staged.sh", "git diff --cached --name-only | xargs lint")
	scratch.Write("plain.sh", "# Called by treemark.\nlint")
	e, err := engine.Open(t.Context(), scratch.Dir)
	if err != nil {
		t.Fatal(err)
	}
	tree, err := e.WorkingTree(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer tree.Close()
	listing, err := tree.Listing(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return &project{listing: listing, editor: scaffold.NewEditor(afero.NewOsFs(), scratch.Dir, true)}
}

// imported returns the tables that a file becomes, and what is left of it.
func (p *project) imported(read func(*importer, string) error, text string) (string, error) {
	im := &importer{file: "f", draft: &draft{}, project: p}
	if err := read(im, text); err != nil {
		return "", err
	}
	_, err := config.Parse(im.draft.String(), builtin.All)
	return im.draft.String() + strings.Join(im.left, "\n"), err
}

func TestLefthook(t *testing.T) {
	p := enterProject(t)
	for job, want := range map[string]string{
		`{name: vet, run: go vet}`:                                            "[checks.vet-hook] # from f\nrun = \"go vet\"\n\n",
		`{run: "fmt -w '{staged_files}'", glob: "src/*.{a,b}"}`:               "run = 'fmt -w \"$@\"'\nfix = 'fmt -w \"$@\"'\nfiles = [\"src/**/*.{a,b}\"]",
		`{run: "a {all_files}", exclude: '\.gen$', env: {N: 1}}`:              "files = [\"**\", \"!**/*.gen\"]\ninputs = [\"**\"]\nset_env = { N = \"1\" }",
		`{root: web/, glob: "*.js", group: {jobs: [{run: "a {all_files}"}]}}`: "dir = \"web\"\nfiles = [\"web/**/*.js\"]",
		`{name: 检查 一, run: "echo ${HOME}", glob: "*.go", skip: [merge]}`:      "[checks.\"检查-一\"] # from f\nrun = \"echo ${HOME}\"\n\n",
		`{run: "a {files}", files: git diff}`:                                 "pre-commit a {files}: it uses the template {files}",
		`{run: "a {all_files}", glob: ["{*.a,*.b}", "**.c", "**/*.d"]}`:       `["**/*.a", "**/*.b", "**/*.c", "**/*.d"]`,
		`{run: "a {staged_files}", glob: ["{b,*.c}", "d*", "**/e.f"]}`:        `["b", "**/*.c", "d*", "d*/**/*", "**/e.f"]`,
		`{run: "a {staged_files}", exclude: "vendor/*"}`:                      `["**", "!vendor/**"]`,
		`{run: "a {staged_files}", root: web, glob: "src/*"}`:                 "does not start with its root",
		`{run: a, args: "-b {staged_files}", timeout: 15s}`:                   "run = 'a -b \"$@\"'\nfiles = [\"**\"]\ntimeout = \"15s\"",
		`{run: 'a -c "b" {staged_files}'}`:                                    `run = 'a -c "b" "$@"'`,
		`{run: "docker run a 'b {staged_files}'"}`:                            "it uses the template {staged_files}",
		`{run: "grep -q a b\ntest $? = 1"}`:                                   `run = "set +e\ngrep -q a b\ntest $? = 1"`,
		`{run: a, skip: [{run: "! which a"}]}`:                                "only at certain times",
		`{run: 'test "$(git branch --show-current)" != main'}`:                "it uses git branch",
		`{run: git diff --check HEAD}`:                                        "it uses git diff --check HEAD",
		`{run: bash staged.sh}`:                                               `"staged.sh" uses --cached`,
		`{run: ./plain.sh}`:                                                   `run = "./plain.sh"`,
		`{run: npx lint-staged}`:                                              "it uses lint-staged",
		`{run: a, only: [{ref: main}]}`:                                       "only at certain times",
		`{run: a, skip: true}`:                                                "it is skipped",
		`{run: "a '"}`:                                                        "not a line for sh",
		`{run: ./absent.sh}`:                                                  "which git does not track",
		`{run: a, root: absent}`:                                              "no directory",
		`{script: a.sh, runner: bash}`:                                        "a.sh: it is a script",
		`{run: [a]}`:                                                          "cannot unmarshal",
	} {
		if got, err := p.imported((*importer).lefthook, "pre-commit:\n  jobs:\n    - "+job); err != nil || !strings.Contains(got, want) {
			t.Errorf("%s: got %v, and\n%s\nwant %q", job, err, got, want)
		}
	}
	for hook, want := range map[string]string{
		`{exclude_tags: [slow], jobs: [{run: a, tags: slow}]}`: "pre-push a: it is skipped",
		`{exclude_tags: [b], commands: {b: {run: a}}}`:         "pre-push b: it is skipped",
		`{jobs: [{run: a, glob: "*.rst"}]}`:                    "tier = \"ci\"\nwhen = [\"code\", \"docs\"]",
		`{jobs: [{run: a, glob: "*.go"}]}`:                     "tier = \"ci\"\n\n",
	} {
		if got, err := p.imported((*importer).lefthook, "pre-push: "+hook); err != nil || !strings.Contains(got, want) {
			t.Errorf("%s: got %v, and\n%s\nwant %q", hook, err, got, want)
		}
	}
	if _, err := p.imported((*importer).lefthook, "pre-commit: &a {jobs: [*a]}"); err == nil {
		t.Error("an alias that contains itself was accepted")
	}
}

func TestPreCommit(t *testing.T) {
	p := enterProject(t)
	for hook, want := range map[string]string{
		`entry: 'bash -c "echo $1 | a" --', args: [a b], pass_filenames: false`: `run = "bash -c 'echo $1 | a' -- 'a b'"` + "\n\n",
		`entry: a, types: [python], files: ^src/, exclude: _pb2\.py$`:           `files = ["src/**/*.py", "!**/*_pb2.py"]`,
		`entry: a, types_or: [go, rust], stages: [pre-push]`:                    "tier = \"ci\"\nfiles = [\"**/*.{go,rs}\"]",
		`entry: a, files: '\.(c|h)$', exclude_types: [markdown]`:                `files = ["**/*.c", "**/*.h", "!**/*.{md,markdown}"]`,
		`entry: a, files: '\d+'`:                                                "cannot be written as globs",
		`entry: a, always_run: true, files: ^none$`:                             "run = \"a\"\n\n",
		`entry: a, always_run: true, types: [go]`:                               "files = [\"**/*.go\"]\ninputs = [\"**\"]",
		`entry: a, pass_filenames: false, stages: [push], types: [rst]`:         `when = ["code", "docs"]`,
		`entry: a, pass_filenames: false, stages: [push]`:                       "tier = \"ci\"\n\n",
		`entry: a, types: [text]`:                                               "cannot be told by a file's name",
		`entry: a, stages: [manual]`:                                            "at the stage manual",
		`entry: "a 'b"`:                                                         "leaves a quote open",
	} {
		text := "repos: [{repo: local, hooks: [{id: h, language: system, " + hook + "}]}]"
		if got, err := p.imported((*importer).preCommit, text); err != nil || !strings.Contains(got, want) {
			t.Errorf("%s: got %v, and\n%s\nwant %q", hook, err, got, want)
		}
	}
}

func TestVerbosePatterns(t *testing.T) {
	got, err := globsFor("(?x)^(\n  a\\ b\\.txt | # one\n  b/.*\\.ya?ml\n)$\n")
	if want := []string{"a b.txt", "b/**/*.yaml", "b/**/*.yml"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestGlobsMatchWhatThePatternDid(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "b/", `\.c`, ".*", "(a|b)", "c?", "[^/]*a", "[ab]"})
	name := rapid.SampledFrom([]string{"a", "b", "ab", "a.c", "ca"})
	rapid.Check(t, func(t *rapid.T) {
		expression := rapid.SampledFrom([]string{"", "^", "(^|/)"}).Draw(t, "start") +
			strings.Join(rapid.SliceOfN(piece, 1, 4).Draw(t, "pieces"), "") + rapid.SampledFrom([]string{"", "$"}).Draw(t, "end")
		globs, err := globsFor(expression)
		if err != nil {
			return
		}
		for _, parts := range rapid.SliceOfN(rapid.SliceOfN(name, 1, 4), 20, 20).Draw(t, "paths") {
			path := strings.Join(parts, "/")
			matches := slices.ContainsFunc(globs, func(pattern string) bool { return glob.Exactly(pattern, path) })
			// A glob that ends in /** also matches a file with the directory's name.
			if pattern := regexp.MustCompile(expression); matches != pattern.MatchString(path) && (!matches || !pattern.MatchString(path+"/")) {
				t.Fatalf("%q became %q, which say %t of %q", expression, globs, matches, path)
			}
		}
	})
}

// Whatever is imported, the result is a valid treemark.toml.
func FuzzImports(f *testing.F) {
	f.Add("pre-commit:\n  commands:\n    a: {run: 'b {staged_files}', glob: '*.c', exclude: '^d|e$', env: {F: g}}")
	f.Add("repos: [{repo: local, hooks: [{id: a, language: system, entry: 'b \"c\"', files: '^d.*\\.e$', types: [go]}, {id: a, language: pygrep, entry: x}]}]")
	f.Fuzz(func(t *testing.T, text string) {
		for _, read := range []func(*importer, string) error{(*importer).lefthook, (*importer).preCommit} {
			im := &importer{file: "f", draft: &draft{}, project: &project{listing: &filetree.Listing{}}}
			_ = read(im, text)
			if _, err := config.Parse(im.draft.String(), builtin.All); err != nil {
				t.Errorf("%v, in\n%s", err, im.draft)
			}
		}
	})
}
