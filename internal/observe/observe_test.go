//go:build linux

package observe_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/dev/gittest"
	"github.com/treemark/treemark/internal/observe"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// TestMain lets a traced line run this binary, as $SELF, for what a shell cannot do.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "trace":
		fmt.Println(observe.Available())
	case "dial":
		own, _ := net.Listen("tcp", "127.0.0.1:0")
		_, _ = net.Dial("tcp", own.Addr().String())
		_, _ = net.Dial("tcp", os.Args[1])
		_, _ = net.Dial("unix", os.Args[2])
	default:
		m.Run()
	}
}

// A rig is a repository that stands for a snapshot, and a directory outside it.
type rig struct {
	*gittest.Repo
	t       *testing.T
	outside string
}

func newRig(t *testing.T) *rig {
	if err := observe.Available(); err != nil {
		t.Skip(err)
	}
	r := &rig{Repo: gittest.New(t), t: t, outside: sys.RealPath(t.TempDir())}
	r.Write("data/a.txt", "a")
	r.Write("data/b.txt", "b")
	r.Commit("Start")
	return r
}

// trace runs a line, in which $OUT is the outside directory.
func (r *rig) trace(line string) (used checks.Usage, obstacle string) {
	self, _ := os.Executable()
	cmd := sys.Command(r.t.Context(), "/bin/sh", "-c", line)
	cmd.Dir = r.Dir
	cmd.Env = append(slices.Clone(r.Env), "OUT="+r.outside, "SELF="+self)
	watch, err := observe.Start(cmd, observe.Options{Root: r.Dir, SearchPath: filepath.SplitList(os.Getenv("PATH"))})
	if err != nil {
		r.t.Error(err)
		return used, ""
	}
	_ = sys.Wait(cmd)
	return watch.Finish()
}

func (r *rig) sort(line string) observe.Uses {
	used, _ := r.trace(line)
	if !used.Traced || used.Hidden != "" {
		r.t.Fatalf("%q was not fully traced: %s", line, used.Hidden)
	}
	layout := observe.Layout{Snapshot: r.Dir, GitDir: filepath.Join(r.Dir, ".git"), Getenv: os.Getenv}
	return observe.Sort(used, layout)
}

func (r *rig) prepare(line string) {
	cmd := r.Command("sh", "-ec", line)
	cmd.Env = append(slices.Clone(r.Env), "OUT="+r.outside)
	if output, err := cmd.CombinedOutput(); err != nil {
		r.t.Fatalf("%v: %s", err, output)
	}
	time.Sleep(20 * time.Millisecond) // The file system's clock may lag.
}

// below describes the facts about the outside directory, in order.
func (r *rig) below(refs []marker.Ref) string {
	var found []string
	for _, ref := range refs {
		if name, isBelow := strings.CutPrefix(ref.Name, r.outside+"/"); isBelow {
			found = append(found, string(ref.Kind)+":"+name)
		}
	}
	slices.Sort(found)
	return strings.Join(found, " ")
}

func TestUsesOfTheTree(t *testing.T) {
	r := newRig(t)
	r.prepare("ln -s data link")
	for _, c := range []struct {
		line, path string
		want       checks.Access
	}{
		{"cat data/a.txt", "data/a.txt", checks.Read},
		{"cd data && sh -c 'cat ../data/./b.txt'", "data/b.txt", checks.Read},
		{"cat link/a.txt", "data/a.txt", checks.Read},
		{"cat link/a.txt", "link", checks.Probed},
		{"cat /proc/self/cwd/data/a.txt", "data/a.txt", checks.Read},
		{`ln -s "$PWD/data" $OUT/l; cat $OUT/l/b.txt; rm $OUT/l`, "data/b.txt", checks.Read},
		{"ln data/a.txt $OUT/hard", "data/a.txt", checks.Read},
		{"grep -r x data", "data/b.txt", checks.Read},
		{"echo data/*", "data", checks.Listed},
		{"test -e no/such", "no/such", checks.Missing},
		{"echo >made", "made", checks.Made},
	} {
		if got := r.sort(c.line).Tree[c.path]; !got.Has(c.want) {
			t.Errorf("%q used %s as %b, want %b", c.line, c.path, got, c.want)
		}
	}
	if uses := r.sort("cat data/a.txt"); uses.Tree["data/b.txt"] != 0 || uses.Tree["data"].Has(checks.Listed) {
		t.Errorf("one file gave %v", uses.Tree)
	}
}

func TestFactsOutside(t *testing.T) {
	r := newRig(t)
	r.prepare(`cd $OUT; mkdir dir; echo >config; echo >state; cp /bin/sh shell
		printf '#!%s/shell\n' $OUT >script; chmod +x script; ln -s script shim`)
	for _, c := range [][2]string{
		{"cat $OUT/config $OUT/absent", "path:absent path:config"},
		{"echo $OUT/dir/*", "names:dir"},
		{"$OUT/shim", "path:script path:shell path:shim"},
		{"echo >>$OUT/log; echo >>$OUT/log", ""},
		{"cat $OUT/state; sleep 0.02; echo new >$OUT/state", "path:state"},
		{"echo newer >$OUT/state; cat $OUT/state", ""},
		{"mkdir $OUT/tmp; echo >$OUT/tmp/f; cat $OUT/tmp/f $OUT/tmp/g; rm -r $OUT/tmp", ""},
		{"mkdir $OUT/settings; cat $OUT/settings/user", "path:settings/user"},
	} {
		uses := r.sort(c[0])
		if got := r.below(uses.Outside); got != c[1] || len(uses.Unsettled) > 0 {
			t.Errorf("%q gave %q, want %q; unsettled: %v", c[0], got, c[1], uses.Unsettled)
		}
	}
}

func TestFileThatAnotherChangesIsUnsettled(t *testing.T) {
	r := newRig(t)
	r.prepare("echo >$OUT/config; mkfifo $OUT/turn")
	go func() {
		turn := filepath.Join(r.outside, "turn")
		_, _ = os.ReadFile(turn)
		time.Sleep(20 * time.Millisecond)
		_ = os.WriteFile(filepath.Join(r.outside, "config"), []byte("new"), 0o600)
		_ = os.WriteFile(turn, nil, 0o600)
	}()
	if got := r.below(r.sort("cat $OUT/config >$OUT/turn; cat $OUT/turn").Unsettled); got != "path:config" {
		t.Errorf("unsettled: %q", got)
	}
}

func TestHistory(t *testing.T) {
	r := newRig(t)
	if os.Getenv("GIT_DEFAULT_REF_FORMAT") == "reftable" {
		t.Skip("a snapshot keeps its refs in files")
	}
	r.Write("go.mod", "module m\n")
	r.Write("main.go", "package main\n\nfunc main() {}\n")
	r.Commit("Add a program")
	r.prepare("git tag v1; git branch other")
	for _, line := range []string{
		"git rev-parse --show-toplevel", "go list -json .", "git init -q $OUT/r; git -C $OUT/r status",
	} {
		if uses := r.sort(line); uses.History || uses.Index {
			t.Errorf("%q counts as history: %v", line, uses.Refs)
		}
	}
	if uses := r.sort("git ls-files"); !uses.Index {
		t.Error("git ls-files does not count as reading the index")
	}
	for line, ref := range map[string]string{
		"git describe --tags": "refs/tags", "git log other": "refs/heads/other", "git branch": "refs/heads",
	} {
		if uses := r.sort(line); !uses.History || !slices.Contains(uses.Refs, ref) {
			t.Errorf("%q gave %v, want %s", line, uses.Refs, ref)
		}
	}
	if refs := r.sort("git describe --tags").Refs; slices.Contains(refs, "refs/heads") {
		t.Errorf("git describe depends on every branch: %v", refs)
	}
}

func TestServers(t *testing.T) {
	r := newRig(t)
	port, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = port.Close() })
	line := "$SELF " + port.Addr().String() + " $OUT/db dial"
	uses := r.sort(line)
	if !slices.Equal(uses.Ports, []string{port.Addr().String()}) || r.below(uses.Outside) != "path:db" {
		t.Errorf("ports %v, paths %q", uses.Ports, r.below(uses.Outside))
	}
	socket, err := net.Listen("unix", filepath.Join(r.outside, "db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.Close() })
	if got := r.sort(line).Sockets; !slices.Equal(got, []string{socket.Addr().String()}) {
		t.Errorf("sockets %v", got)
	}
}

func TestDaemonOutlivesTheTracer(t *testing.T) {
	r := newRig(t)
	r.prepare("mkfifo $OUT/started $OUT/go $OUT/answer")
	r.trace(`setsid sh -c 'echo >$OUT/started; cat $OUT/go data/a.txt >$OUT/answer' & cat $OUT/started`)
	answer := make(chan []byte)
	go func() {
		text, _ := os.ReadFile(filepath.Join(r.outside, "answer"))
		answer <- text
	}()
	go func() { _ = os.WriteFile(filepath.Join(r.outside, "go"), nil, 0o600) }()
	select {
	case text := <-answer:
		if string(text) != "a" {
			t.Errorf("the daemon read %q", text)
		}
	case <-time.After(time.Minute):
		t.Error("the daemon can open no file")
	}
}

func TestObstacles(t *testing.T) {
	r := newRig(t)
	lines := []string{"$SELF trace"}
	if os.Geteuid() != 0 {
		r.prepare("cp /bin/true $OUT/privileged; chmod u+s $OUT/privileged")
		lines = append(lines, "$OUT/privileged")
	}
	for _, line := range lines {
		_, obstacle := r.trace(line + "; touch $OUT/went-on")
		if obstacle == "" || sys.Exists(filepath.Join(r.outside, "went-on")) {
			t.Errorf("%q was not stopped (%q)", line, obstacle)
		}
	}
}

// Starting a command waits for its exec, which waits for the tracer. Neither may wait for the collector.
func TestStartsOnOneCoreWhileCollecting(t *testing.T) {
	r := newRig(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var all sync.WaitGroup
	for range 20 {
		all.Go(runtime.GC)
		all.Go(func() {
			if used, _ := r.trace(": <data/a.txt"); !used.Paths[filepath.Join(r.Dir, "data/a.txt")].Has(checks.Read) {
				t.Error("a read was lost")
			}
		})
	}
	all.Wait()
}
