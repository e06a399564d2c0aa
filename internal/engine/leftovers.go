package engine

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/sys"
)

// A leftoverLog knows which check left which ignored files in the snapshot that all of them share.
// A check that uses another's without needing that check passes or fails by the luck of the order.
type leftoverLog struct {
	mu sync.Mutex
	// makers has the check that made each path.
	makers map[string]string
	// unaccounted counts each check's commands that are running or were not traced. They may have made anything.
	unaccounted map[string]int
	// borrowers has the checks that used what another left, and isolated those that now run without it.
	borrowers, isolated map[string]bool
}

func (l *leftoverLog) begin(check string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.makers == nil {
		l.makers = map[string]string{}
		l.unaccounted = map[string]int{}
		l.borrowers = map[string]bool{}
		l.isolated = map[string]bool{}
	}
	l.unaccounted[check]++
}

func (l *leftoverLog) end(check string, used checks.Usage, root string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if used.Hidden == "" {
		l.unaccounted[check]--
	}
	for path, access := range used.Paths {
		if inTree, found := strings.CutPrefix(path, root+"/"); found && access.Has(checks.Made) {
			l.makers[inTree] = check
		}
	}
}

// strangerBehind returns the check that left a path, or may have, if j does not need that check.
func (l *leftoverLog) strangerBehind(path string, j *job) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	for at := path; at != "."; at = filetree.Dir(at) {
		maker, known := l.makers[at]
		switch {
		case known && !j.isOrNeeds(maker):
			return maker
		case known && at == path:
			return ""
		}
	}
	// What cannot be traced to its maker is taken to come from a need, if there is one.
	for _, check := range slices.Sorted(maps.Keys(l.unaccounted)) {
		if l.unaccounted[check] > 0 && check != j.Name && len(j.needs) == 0 {
			return check
		}
	}
	return ""
}

// borrow notes that a check used what another left. It reports false for one that runs without all that.
func (l *leftoverLog) borrow(check string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.isolated[check] {
		return false
	}
	l.borrowers[check] = true
	return true
}

func (j *job) isOrNeeds(check string) bool {
	return j.Name == check || slices.ContainsFunc(j.needs, func(need *job) bool { return need.isOrNeeds(check) })
}

// isToolCache recognises the caches that tools keep in a tree, and check for themselves.
func isToolCache(path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if name == "__pycache__" || strings.HasPrefix(name, ".") && strings.HasSuffix(name, "cache") {
			return true
		}
	}
	return false
}

// addBesideTree handles a use of something in the snapshot that is not part of the tree.
func (d *derivation) addBesideTree(path string, access checks.Access) {
	if isToolCache(path) || !access.Has(checks.ByProgram) {
		return
	}
	stranger := d.facts.leftovers.strangerBehind(path, d.job)
	switch {
	case stranger == "" && len(d.job.needs) > 0:
		// The pass gets a fact about each need that left files.
	case stranger == "", access.Has(checks.Listed), !d.facts.leftovers.borrow(d.job.Name):
		// The check made it in another command, a tool walked by, or the file system ignores case.
		d.assumeTree("it reads a file that the tree does not have under that name")
	case d.result.Fault == "":
		d.result.Fault = d.needsAdvice(path, stranger)
	}
}

// needsHint explains a failure for want of a file that another check makes.
func (d *derivation) needsHint() string {
	for _, path := range slices.Sorted(maps.Keys(d.uses.Tree)) {
		access := d.uses.Tree[path]
		if !access.Has(checks.Missing) || access.Has(checks.Made) || isToolCache(path) {
			continue
		}
		stranger := d.facts.leftovers.strangerBehind(path, d.job)
		if stranger != "" && (sys.Exists(d.Path(path)) || sys.Exists(filepath.Join(d.asideDir(), path))) {
			return d.needsAdvice(path, stranger)
		}
	}
	return ""
}

func (d *derivation) needsAdvice(path, maker string) string {
	needs := append(slices.Clone(d.job.settings.Needs), maker)
	return fmt.Sprintf("It uses %s, which only the check %s leaves. To run that first, put this under [checks.%s] in %s:\n"+
		"needs = %s\n", d.fromUser(path), maker, d.job.Name, config.FileName, config.List(needs))
}

// borrowed reports whether the job used what a check left that it does not need.
// Its result then says nothing, and it must run again alone, after [jobExec.isolate].
func (x *jobExec) borrowed() bool {
	log := &x.facts.leftovers
	log.mu.Lock()
	defer log.mu.Unlock()
	return log.borrowers[x.job.Name]
}

// borrowing reports whether the job has [jobExec.borrowed], and is still in that first attempt.
func (x *jobExec) borrowing() bool {
	log := &x.facts.leftovers
	log.mu.Lock()
	defer log.mu.Unlock()
	return log.borrowers[x.job.Name] && !log.isolated[x.job.Name]
}

func (x *jobExec) asideDir() string { return x.Private("aside") }

// isolate moves other checks' leftovers out of the snapshot, if the job has
// [jobExec.borrowed] any, until restore is called. No other job may be running.
func (x *jobExec) isolate(ctx context.Context) (restore func(), err error) {
	if !x.borrowed() {
		return func() {}, nil
	}
	log := &x.facts.leftovers
	leftovers, err := x.snapshot.Leftovers(ctx)
	if err != nil {
		return nil, err
	}
	leftovers = slices.DeleteFunc(leftovers, func(path string) bool { return log.strangerBehind(path, x.job) == "" })
	restore = func() {
		for _, path := range leftovers {
			if !sys.Exists(x.Path(path)) {
				_ = move(filepath.Join(x.asideDir(), path), x.Path(path)) // A check that needs it will say so.
			}
		}
		_ = sys.RemoveAll(x.asideDir())
	}
	_ = sys.RemoveAll(x.asideDir())
	for _, path := range leftovers {
		if err := move(x.Path(path), filepath.Join(x.asideDir(), path)); err != nil {
			restore()
			return nil, err
		}
		x.removeEmptyAbove(path)
	}
	log.mu.Lock()
	defer log.mu.Unlock()
	log.isolated[x.job.Name] = true
	return restore, nil
}

func (x *jobExec) removeEmptyAbove(path string) {
	for dir := filetree.Dir(strings.TrimSuffix(path, "/")); dir != "."; dir = filetree.Dir(dir) {
		if os.Remove(x.Path(dir)) != nil {
			return
		}
	}
}

func move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return os.Rename(from, to)
}
