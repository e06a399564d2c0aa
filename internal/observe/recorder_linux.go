//go:build linux && (amd64 || arm64)

package observe

import (
	"cmp"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/internal/sys"
)

// A recorder builds the usage of one command from its system calls. It sees each
// call before the kernel carries it out, so it finds the files as the call will.
type recorder struct {
	root       string
	searchPath map[string]bool
	caches     []string
	// unprivileged means that the command cannot gain privileges.
	unprivileged bool
	handlers     map[int32]handler

	// leader is the command's first process.
	leader int
	// current is the call that is being noted.
	current call
	buffer  [unix.PathMax]byte
	// roles is by thread.
	roles map[uint32]role
	// directories has the real directories that paths have led through.
	directories map[string]bool
	// replaced has the files whose old content the command has thrown away.
	replaced map[string]bool
	// served has the ports and abstract sockets that the command listens on.
	served map[string]bool

	used     checks.Usage
	programs map[string]bool
	obstacle string
}

func newRecorder(options Options, unprivileged bool) *recorder {
	r := &recorder{
		root: options.Root, unprivileged: unprivileged, handlers: callTable(), searchPath: map[string]bool{},
		roles: map[uint32]role{}, directories: map[string]bool{}, served: map[string]bool{}, programs: map[string]bool{},
		caches: options.Caches, replaced: map[string]bool{},
	}
	r.used.Times = map[string]int{}
	for _, dir := range options.SearchPath {
		r.searchPath[filepath.Clean(dir)] = true
	}
	return r
}

// begin notes the command's own program, whose exec came before the first call that we see.
func (r *recorder) begin(cmd *exec.Cmd) {
	r.leader = cmd.Process.Pid
	r.current = call{&notification{thread: uint32(r.leader)}, r}
	program := cmd.Path
	if !filepath.IsAbs(program) {
		program = below(cmd.Dir, program)
	}
	r.execute(program)
	r.used.Subprocess = false
}

func (r *recorder) note(n *notification) {
	handle := r.handlers[n.number]
	if n.arch != nativeArch || handle == nil {
		r.hide("it runs a program of another architecture")
		return
	}
	r.current = call{n, r}
	handle(r, r.current)
}

func (r *recorder) hide(reason string) { r.used.Hidden = cmp.Or(r.used.Hidden, reason) }

// giveUp kills the command before it can act on a failure that only tracing causes.
func (r *recorder) giveUp(obstacle string) {
	r.obstacle = cmp.Or(r.obstacle, obstacle)
	_ = unix.Kill(-r.leader, unix.SIGKILL)
	_ = unix.Kill(int(r.current.thread), unix.SIGKILL)
}

// seccomp stands aside for a command that wants a listener of its own, since the kernel allows only one.
func (r *recorder) seccomp(c call) {
	if c.args[0] == unix.SECCOMP_SET_MODE_FILTER && c.args[1]&unix.SECCOMP_FILTER_FLAG_NEW_LISTENER != 0 {
		r.giveUp("it traces programs itself")
	}
}

// add notes one use of a real path.
func (r *recorder) add(path string, access checks.Access) {
	inTree, isInTree := cutDir(path, r.root)
	if !isInTree {
		if r.replaced[path] {
			access &^= checks.Read
		}
		r.used.Add(path, access|checks.ByProgram)
		return
	}
	switch r.callerRole() {
	case gitStamping, gitForHookRunner:
		return
	case gitDescribe:
		if strings.HasPrefix(inTree, ".git/refs") && !r.describeNeeds(inTree) {
			return
		}
	case gitCommand:
	case goCommand:
		// To index a package, go asks for the size of every file beside it.
		if access == checks.Probed && classify.DefaultDocs().Covers(inTree) {
			return
		}
		access |= checks.ByProgram
		if strings.HasSuffix(path, ".go") {
			access |= checks.Executed
		}
	case anyProgram:
		access |= checks.ByProgram
		r.used.Times[path]++
	}
	r.used.Add(path, access)
}

// describeNeeds reports whether a ref that `git describe` touched can change its answer:
// a tag, or a ref whose last name is in its arguments.
func (r *recorder) describeNeeds(ref string) bool {
	isTag := strings.HasPrefix(ref, ".git/refs/tags")
	return isTag || strings.Contains(commandLine(int(r.current.thread)), filepath.Base(ref))
}

func (r *recorder) callerRole() role {
	known, ok := r.roles[r.current.thread]
	if !ok {
		known = r.current.role()
		r.roles[r.current.thread] = known
	}
	return known
}

// use resolves a path as the caller gave it, and notes the use. It returns what it found.
func (r *recorder) use(path string, followLast bool, access checks.Access) entry {
	found := r.resolve(path, followLast)
	if found.path == "" {
		return found
	}
	if !found.exists() {
		access |= checks.Missing
	}
	r.add(found.path, access)
	return found
}

// isInCache spares the lookups of a linter's many calls there. A cache holds no link to elsewhere.
func (r *recorder) isInCache(path string) bool {
	for _, dir := range r.caches {
		if rest, found := cutDir(path, dir); found {
			return !strings.Contains(rest, "..")
		}
	}
	return false
}

func (r *recorder) probe(path string, followLast bool) {
	if r.isInCache(path) {
		return
	}
	r.noteSearch(path)
	r.use(path, followLast, checks.Probed)
}

// noteSearch notes a look into a directory on PATH, where another PATH may find another program.
func (r *recorder) noteSearch(path string) {
	if dir, name := filepath.Split(path); name != "" && r.searchPath[filepath.Clean(dir)] {
		r.programs[name] = true
	}
}

func (r *recorder) list(dir string) {
	if dir != "" && !isVirtual(dir) {
		r.add(dir, checks.Listed)
	}
}

func (r *recorder) open(path string, flags uint64) {
	if r.isInCache(path) {
		return
	}
	found := r.resolve(path, flags&unix.O_NOFOLLOW == 0)
	if found.path == "" {
		return
	}
	mode := flags & unix.O_ACCMODE
	var access checks.Access
	switch {
	case !found.exists() && flags&unix.O_CREAT != 0:
		access = checks.Missing | checks.Made
	case !found.exists():
		access = checks.Missing | checks.Probed
	case found.kind == unix.S_IFDIR, flags&unix.O_PATH != 0, flags&unix.O_EXCL != 0:
		access = checks.Probed
	case mode == unix.O_RDONLY:
		access = checks.Read
	case flags&unix.O_TRUNC != 0:
		access = checks.Written
		r.replaced[found.path] = true
	case mode == unix.O_WRONLY:
		access = checks.Written
	default:
		access = checks.Read | checks.Written
	}
	r.add(found.path, access)
}

// create notes a call that makes something at a path, and fails if something is there.
func (r *recorder) create(path string) {
	found := r.resolve(path, noFollow)
	switch {
	case found.path == "":
	case found.exists():
		r.add(found.path, checks.Written)
	default:
		r.add(found.path, checks.Missing|checks.Made)
	}
}

func (r *recorder) remove(path string) {
	found := r.use(path, noFollow, checks.Written)
	r.replaced[found.path] = true
	delete(r.directories, found.path)
}

func (r *recorder) link(from, to string) {
	r.use(from, noFollow, checks.Read)
	r.create(to)
}

func (r *recorder) rename(from, to string) {
	source := r.use(from, noFollow, checks.Read|checks.Written)
	r.create(to)
	r.replaced[r.resolve(to, noFollow).path] = true
	if source.kind != unix.S_IFDIR {
		return
	}
	clear(r.directories)
	if madeAbove(r.used.Paths, source.path+"/") == "" {
		r.hide("it moves a directory")
	}
}

// result leaves out what lay in the temporary directories that the command made and removed.
func (r *recorder) result() checks.Usage {
	used := r.used
	used.Programs = slices.Sorted(maps.Keys(r.programs))
	used.Paths = map[string]checks.Access{}
	remains := map[string]bool{"": true}
	for path, access := range r.used.Paths {
		dir := madeAbove(r.used.Paths, path)
		if _, known := remains[dir]; !known {
			remains[dir] = sys.Exists(dir)
		}
		if dir != "" && !access.Has(checks.Missing) {
			access |= checks.Made // It came there by a move, or by a call that needs no path.
		}
		if remains[dir] {
			used.Paths[path] = access
		}
	}
	return used
}

// madeAbove returns the nearest directory above a path that the command made, or "".
func madeAbove(paths map[string]checks.Access, path string) string {
	for slash := strings.LastIndexByte(path, '/'); slash > 0; slash = strings.LastIndexByte(path, '/') {
		path = path[:slash]
		if paths[path].Has(checks.Made) {
			return path
		}
	}
	return ""
}
