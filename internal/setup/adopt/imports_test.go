package adopt

import (
	"os/exec"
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
	for _, file := range []string{"web/a.js", "docs/a.rst", "a.go", ".editorconfig"} {
		scratch.Write(file, "")
	}
	scratch.Write("go.mod", "module example.com/m")
	scratch.Write("stash.sh", "git stash -k; lint")
	scratch.Write("plain.sh", "# Called by treemark verify.\nlint")
	scratch.Write(".lefthook/pre-commit/a.sh", "lint")
	scratch.Write("Makefile", "GO := go\ncheck test:\n\t@$(GO) test -race ./...\n\nall: test audit\n"+
		"audit:\n\tgovulncheck ./...\nlint:\n\tgolangci-lint run\n")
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
	return &project{
		listing: listing, editor: scaffold.NewEditor(afero.NewOsFs(), scratch.Dir, true),
		lookPath: exec.LookPath, preCommitRunner: "prek",
	}
}

// imported returns the tables that a file becomes, and what is left of it.
func (p *project) imported(read func(*importer, string) error, text string) (string, error) {
	im := &importer{file: "f", draft: &draft{}, project: p}
	if err := read(im, text); err != nil {
		return "", err
	}
	_, err := config.Parse(im.draft.String(), builtin.All)
	return im.draft.String() + strings.Join(append(im.left, im.covered...), "\n"), err
}

// requireImports checks what each case, put between two texts, becomes.
func requireImports(t *testing.T, read func(*importer, string) error, before, after string, cases [][2]string) {
	t.Helper()
	p := enterProject(t)
	for _, c := range cases {
		if got, err := p.imported(read, before+c[0]+after); err != nil || !strings.Contains(got, c[1]) {
			t.Errorf("%s: got %v, and\n%s\nwant %q", c[0], err, got, c[1])
		}
	}
}

func TestLefthookJobs(t *testing.T) {
	requireImports(t, (*importer).lefthook, "templates: {x: tool}\npre-commit:\n  jobs:\n    - ", "", [][2]string{
		{`{name: vet, run: myvet}`, "[checks.vet-hook] # from f\nrun = \"myvet\"\n\n"},
		{`{run: "fmt -w '{staged_files}'", glob: "src/*.{a,b}"}`, "fix = 'fmt -w \"$@\"'\nfiles = [\"src/**/*.{a,b}\"]"},
		{`{run: a, stage_fixed: true}`, "[hooks]\nfix = true"},
		{`{run: "a {all_files}", exclude: '\.gen$', env: {N: 1}}`, "\"!**/*.gen\"]\ninputs = [\"**\"]\nset_env = { N = \"1\" }"},
		{`{run: a, env: {PATH: "$PATH:bin"}}`, `run = 'export PATH="$PATH:bin"; a'`},
		{`{root: web/, glob: "*.js", group: {jobs: [{run: "a {all_files}"}]}}`, "dir = \"web\"\nfiles = [\"web/**/*.js\"]"},
		{`{name: 检查 一, run: "echo ${HOME}", skip: [merge]}`, "[checks.\"检查-一\"] # from f\nrun = \"echo ${HOME}\"\n\n"},
		{`{run: a, glob: "*.js"}`, `inputs = ["**/*.js", "**/.*", "**/Makefile"]`},
		{`{run: a, glob: "*.none"}`, "run = ': \"$@\"; a'\nfiles = [\"**/*.none\"]"},
		{`{run: "{x} {files}", files: git diff --name-only}`, `run = 'tool "$@"'`},
		{`{run: "a {files}", files: find .}`, "pre-commit a {files}: it uses the template {files}"},
		{`{run: "a {all_files}", glob: ["{*.a,*.b}", "**.c", "**/*.d"]}`, `["**/*.a", "**/*.b", "**/*.c", "**/*.d"]`},
		{`{run: "a {staged_files}", glob: ["{b,*.c}", "d*", "**/e.f"]}`, `["b", "**/*.c", "d*", "d*/**/*", "**/e.f"]`},
		{`{run: "a {staged_files}", exclude: "vendor/*"}`, `["**", "!vendor/**"]`},
		{`{run: "a {staged_files}", root: web, glob: "src/*"}`, "does not start with its root"},
		{`{run: a, args: "-b {staged_files}", timeout: 15s}`, `run = 'a -b "$@"'`},
		{`{run: 'test -z "$(a "b" {staged_files})"'}`, `run = 'test -z "$(a "b" "$@")"'`},
		{`{run: "bash -c 'a {staged_files}'"}`, `run = "bash -c 'a \"$@\"' sh \"$@\""`},
		{`{run: "f() { a {staged_files}; }; f"}`, "it uses the template {staged_files}"},
		{`{run: "docker run a 'b {staged_files}'"}`, "it uses the template {staged_files}"},
		{`{run: "a {staged_files} && git add -u"}`, `fix = 'a "$@" && true'`},
		{`{run: "grep -q a b\ntest $? = 1"}`, "set +e\ngrep -q a b\ntest $? = 1\n"},
		{`{run: a, skip: [{run: "! which a"}]}`, `run = "if sh -c '! which a' >/dev/null 2>&1; then exit 0; fi; a"`},
		{`{run: a, only: [{ref: main}]}`, "in main) true ;; *) false ;; esac || exit 0; a\"\ncache = false"},
		{`{run: a, only: merge}`, "only in a merge"},
		{`{run: a, skip: true}`, "it is skipped"},
		{`{run: bash stash.sh}`, "it uses git stash"},
		{`{run: ./plain.sh}`, `run = "./plain.sh"`},
		{`{run: "a '"}`, "not a line for sh"},
		{`{run: ./absent.sh}`, "which git does not track"},
		{`{run: a, root: absent}`, "no directory"},
		{`{script: a.sh, runner: bash}`, `run = "bash .lefthook/pre-commit/a.sh"`},
		{`{script: a.sh}`, "is not executable"},
		{`{group: {piped: true, commands: {a: {run: a}, b: {run: b, priority: 1}}}}`, "run = \"a\"\nneeds = [\"b\"]"},
		{`{run: [a]}`, "cannot unmarshal"},
	})
}

func TestGoToolsInHooks(t *testing.T) {
	requireImports(t, (*importer).lefthook, "pre-commit:\n  commands:\n    h:\n      run: ", "", [][2]string{
		{`go vet {staged_files}`, "h: by the check vet"},
		{`test -z "$(gofmt -s -l {staged_files})"`, "[checks.fmt] # from f\nflags = [\"-s\"]"},
		{`go test -v ./...`, "[checks.test] # from f\ntier = \"verify\"\n\n"},
		{`make test`, "[checks.test] # from f\nflags = [\"-race\"]"},
		{`go test -short ./...`, `run = "go test -short ./..."`},
		{`make all`, "run = \"make all\"\ncache = false"},
		{`golangci-lint run --fix -c a.yml {staged_files}`, "[checks.golangci-lint] # from f\nflags = [\"-c\", \"a.yml\"]\n\n"},
		{`go run example.com/v2/cmd/golangci-lint@v2.1.0 fmt {staged_files}`, "[checks.golangci-fmt] # from f\nversion = \"v2.1.0\""},
		{`cd web && golangci-lint run --fix {staged_files}`, `run = "cd web && golangci-lint run --allow-parallel-runners ./..."`},
		{`$GOBIN/golangci-lint run`, `fix = "$GOBIN/golangci-lint run --allow-parallel-runners --fix --issues-exit-code=0"`},
		{`./bin/golangci-lint run ./...`, "[checks.golangci-lint] # from f\n\n"},
		{`a && make lint`, "export TMPDIR"},
	})
}

func TestLefthookHooks(t *testing.T) {
	requireImports(t, (*importer).lefthook, "", "", [][2]string{
		{`pre-push: {exclude_tags: [slow], jobs: [{run: a, tags: slow}]}`, "pre-push a: it is skipped"},
		{`pre-push: {exclude_tags: [b], commands: {b: {run: a}}}`, "pre-push b: it is skipped"},
		{`pre-push: {jobs: [{run: a, glob: "*.rst"}]}`, "tier = \"ci\"\ninputs = [\"**/*.rst\""},
		{`pre-push: {jobs: [{run: gitleaks git}]}`, "cache = false"},
		{`pre-commit: {scripts: {a.sh: {runner: sh}}}`, `run = "sh .lefthook/pre-commit/a.sh"`},
		{`commit-msg: {jobs: [{run: "npx commitlint --edit {1}"}]}`, "\nconventional = true"},
		{`post-merge: {jobs: [{run: a}]}`, "post-merge: only pre-commit and pre-push"},
	})
}

func TestAFaultNamesItsLine(t *testing.T) {
	p := enterProject(t)
	for text, want := range map[string]string{
		"a: b: c":                           "line 1: ",
		"a: 1\nb: *nothing\nc: 2":           "line 2: ",
		"a: 1\npre-commit: &a {jobs: [*a]}": "line 2: ",
	} {
		if _, err := p.imported((*importer).lefthook, text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestLocalPreCommitHooks(t *testing.T) {
	requireImports(t, (*importer).preCommit, "repos: [{repo: local, hooks: [{id: h, language: system, ", "}]}]", [][2]string{
		{`entry: 'bash -c "echo $1 | a" --', args: [a b], pass_filenames: false`, `run = "bash -c 'echo $1 | a' -- 'a b'"` + "\n\n"},
		{`entry: a, types: [python], files: ^src/, exclude: _pb2\.py$`, `files = ["src/**/*.py", "!**/*_pb2.py"]`},
		{`entry: a, types: [go], files: ^a.go`, `files = ["a?go", "a?go*.go"`},
		{`entry: a, types_or: [go, rust], stages: [pre-push]`, "tier = \"ci\"\nfiles = [\"**/*.{go,rs}\"]"},
		{`entry: a, files: '\.(c|h)$', exclude_types: [markdown]`, `files = ["**/*.c", "**/*.h", "!**/*.{md,markdown}"]`},
		{`entry: a, files: '\d+'`, "run = 'prek run h --config f --files \"$@\"'\nfiles = [\"**\"]"},
		{`entry: a, always_run: true, files: ^none$`, `run = "prek run h --config f --all-files"`},
		{`entry: a, pass_filenames: false, stages: [push]`, "tier = \"ci\"\n\n"},
		{`entry: a, types: [text], stages: [push]`, "--hook-stage pre-push --files"},
		{`entry: a, stages: [manual]`, "at the stage manual"},
	})
}

func TestStandardPreCommitHooks(t *testing.T) {
	const before = "exclude: ^gen/\nrepos: [{repo: 'https://github.com/pre-commit/pre-commit-hooks', hooks: [{id: "
	requireImports(t, (*importer).preCommit, before, "}]}]", [][2]string{
		{`trailing-whitespace, args: ["--markdown-linebreak-ext=md,.txt"]`, "\"!gen/**\"]\nhard_breaks = [\"**/*.md\", \"**/*.txt\"]"},
		{`trailing-whitespace, args: [--chars, " "]`, "prek run trailing-whitespace"},
		{`mixed-line-ending, args: [-f, lf]`, "only_lf = true"},
		{`mixed-line-ending, args: [--fix=crlf]`, "prek run mixed-line-ending"},
		{`check-added-large-files, args: [--maxkb, 9]`, "max_kb = 9"},
		{`check-yaml, args: [--unsafe]`, "syntax_only = true"},
		{`check-yaml, files: ^a/}, {id: check-yaml, args: [-m]`, "prek run check-yaml"},
		{`check-json, types: [file], files: rc$`, "prek run check-json"},
		{`no-commit-to-branch, args: [-b, dev]`, "\nprotected = [\"dev\"]"},
		{`no-commit-to-branch, args: [-p, 'v.*']`, "--all-files\"\ncache = false"},
		{`check-merge-conflict`, "check-merge-conflict: by the scan"},
	})
}

func TestHusky(t *testing.T) {
	read := func(im *importer, text string) error {
		im.huskyHook("pre-commit", text)
		return nil
	}
	requireImports(t, read, "#!/bin/sh\n. \"$(dirname \"$0\")/_/husky.sh\"\n", "\n", [][2]string{
		{"echo start\nnpm run lint && npm test", "[checks.lint] # from f\nrun = \"npm run lint\"\n\n[checks.npm-test]"},
		{"cd web\nnpm test", "node_modules/.bin:$PATH\"\ncd web\nnpm test\n"},
		{"npx lint-staged", `run = "npx lint-staged"`},
	})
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
			im := &importer{file: "f", draft: &draft{}, project: &project{listing: &filetree.Listing{}, lookPath: exec.LookPath}}
			_ = read(im, text)
			if _, err := config.Parse(im.draft.String(), builtin.All); err != nil {
				t.Errorf("%v, in\n%s", err, im.draft)
			}
		}
	})
}
