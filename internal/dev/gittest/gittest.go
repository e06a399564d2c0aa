// Package gittest gives tests scratch repositories, with a home directory and
// an environment of their own.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

// goCaches are shared with the machine. Compiling the standard library for
// each test would take minutes, and Go keys both by content.
var goCaches = sync.OnceValue(func() []string {
	out, _ := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	build, modules, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	return []string{"GOCACHE=" + build, "GOMODCACHE=" + modules}
})

// systemRoot is read before [Enter] empties the environment. Programs on Windows need it to start.
var systemRoot = os.Getenv("SYSTEMROOT")

// Env creates a home directory at home, and returns the environment, less
// PATH, that uses it and nothing of the user's.
func Env(home string) ([]string, error) {
	telemetry := filepath.Join(home, ".config", "go", "telemetry")
	if err := os.MkdirAll(telemetry, 0o777); err != nil {
		return nil, err
	}
	// Telemetry starts a process that would outlive the test and its directory.
	if err := os.WriteFile(filepath.Join(telemetry, "mode"), []byte("off"), 0o666); err != nil {
		return nil, err
	}
	env := append([]string{"HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", "GOPROXY=off", "GOTOOLCHAIN=local"}, goCaches()...)
	if runtime.GOOS == "windows" {
		env = append(env, "USERPROFILE="+home, "APPDATA="+filepath.Join(home, ".config"),
			"LOCALAPPDATA="+filepath.Join(home, ".cache"), "SYSTEMROOT="+systemRoot)
	}
	// These two let the whole suite run with SHA-256 or with reftable.
	for _, name := range []string{"GIT_DEFAULT_HASH", "GIT_DEFAULT_REF_FORMAT"} {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	const config = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n" +
		"[protocol \"file\"]\nallow = always\n[maintenance]\nauto = false\n[gc]\nauto = 0\n"
	return env, os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(config), 0o666)
}

// A Repo is a scratch repository.
type Repo struct {
	Dir string
	Env []string
	t   testing.TB
}

// New returns an empty repository. Its commands use its own environment.
func New(t testing.TB) *Repo {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	env, err := Env(filepath.Join(dir, "home"))
	if err != nil {
		t.Fatal(err)
	}
	r := &Repo{Dir: dir, Env: append(env, "PATH="+os.Getenv("PATH")), t: t}
	r.Git("init", "-q", "repo")
	r.Dir = filepath.Join(dir, "repo")
	return r
}

// Enter is [New] for a test that calls Treemark's packages directly: it makes
// the repository's environment the process's own until the test ends.
func Enter(t testing.TB) *Repo {
	t.Helper()
	r := New(t)
	for _, v := range os.Environ() {
		if name, _, _ := strings.Cut(v, "="); !slices.Contains([]string{"", "TMPDIR", "TMP", "PATHEXT", "GOCOVERDIR"}, name) {
			t.Setenv(name, "")
			_ = os.Unsetenv(name)
		}
	}
	for _, v := range r.Env {
		name, value, _ := strings.Cut(v, "=")
		t.Setenv(name, value)
	}
	return r
}

// In returns the same environment in another directory, such as a worktree.
func (r *Repo) In(dir string) *Repo { return &Repo{Dir: dir, Env: r.Env, t: r.t} }

// Command prepares a program to run in the repository.
func (r *Repo) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = r.Dir, r.Env
	return cmd
}

// Git runs git and returns its output, trimmed. A failure ends the test.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	var stderr strings.Builder
	cmd := r.Command("git", args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("git %q: %v\n%s%s", args, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Write creates or replaces a file.
func (r *Repo) Write(name, content string) {
	r.t.Helper()
	path := filepath.Join(r.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		r.t.Fatal(err)
	}
}

// Commit commits everything and returns the commit's id.
func (r *Repo) Commit(message string) string {
	r.t.Helper()
	r.Git("add", "-A")
	r.Git("commit", "-q", "--allow-empty", "-m", message)
	return r.Git("rev-parse", "HEAD")
}

// Main runs a package's tests and examples with a home directory of their own.
func Main(m *testing.M) {
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	env, err := Env(home)
	if err != nil {
		panic(err)
	}
	env = append(env, "PATH="+os.Getenv("PATH"), "TMPDIR="+home)
	os.Clearenv()
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		_ = os.Setenv(name, value)
	}
	m.Run()
}
