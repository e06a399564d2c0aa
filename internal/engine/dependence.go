package engine

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/machine"
	"github.com/treemark/treemark/internal/observe"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

// A derivation turns what one command used into facts.
type derivation struct {
	*jobExec
	used  checks.Usage
	uses  observe.Uses
	scope checks.Scope

	// refs names the facts that count as this run first found them, and
	// late those that must be looked up after the command has ended.
	refs, late []marker.Ref
	// lease, if set, says why the pass lasts only a day.
	lease  string
	result checks.Dependence
}

// Dependence implements [checks.Exec].
func (x *jobExec) Dependence(ctx context.Context, used checks.Usage, scope checks.Scope) (checks.Dependence, error) {
	if x.job.settings.Setup != "" {
		used.Hidden = cmp.Or(used.Hidden, "its setup is not traced")
	}
	d := &derivation{jobExec: x, used: used, uses: observe.Sort(used, x.layout()), scope: scope}
	d.addServers(ctx)
	d.addHidden()
	if err := d.addHistory(ctx); err != nil {
		return checks.Dependence{}, err
	}
	d.addTree()
	d.addVariables()
	d.addOutside()
	if err := d.refuseCheckout(ctx); err != nil {
		return checks.Dependence{}, err
	}
	if scope.Failed {
		d.result.Hint = d.carryHint(ctx) + d.needsHint()
	}
	return d.finish(ctx)
}

func (x *jobExec) layout() observe.Layout {
	root := sys.RealPath(x.Path("."))
	return observe.Layout{
		Snapshot: root, GitDir: git.DirOf(root), Checkout: x.userRepo.Root, Getenv: x.facts.Getenv,
		Own: []string{filepath.Dir(x.Private("")), x.userRepo.CommonDir, x.facts.repo.ObjectDir()},
	}
}

func (d *derivation) finish(ctx context.Context) (checks.Dependence, error) {
	seen, err := d.facts.Facts(ctx, d.refs...)
	if err != nil {
		return checks.Dependence{}, err
	}
	now := d.facts.machine.Fresh()
	defer now.SaveDigests()
	for _, ref := range d.late {
		fact, err := now.Fact(ctx, ref)
		if err != nil {
			return checks.Dependence{}, err
		}
		seen = append(seen, fact)
	}
	for _, ref := range d.uses.Unsettled {
		seen = append(seen, marker.Fact{Kind: ref.Kind, Name: ref.Name, Value: machine.Unsettled})
	}
	if d.lease != "" {
		seen = append(seen, now.Lease(d.lease))
	}
	d.result.Seen = slices.Concat(seen, d.result.Seen).Sorted()
	return d.result, nil
}

// dependOnTree adds the whole tree, for a command that is known to have used all of it.
func (d *derivation) dependOnTree(reason string) {
	if !d.scope.WholeTree && d.result.WholeTreeReason == "" {
		d.result.WholeTreeReason = reason
		d.refs = append(d.refs, marker.Ref{Kind: marker.Tree})
	}
}

// assumeTree is for a command that may have used any of the tree. What the user declared then counts.
func (d *derivation) assumeTree(reason string) {
	if d.scope.Declared {
		d.refs = append(d.refs, d.scope.Assumed...)
	} else {
		d.dependOnTree(reason)
	}
}

// addHidden assumes that what could not be seen matters.
func (d *derivation) addHidden() {
	if d.used.Hidden == "" {
		return
	}
	d.assumeTree(d.used.Hidden)
	d.used.AllVariables = true
	d.refs = append(d.refs, d.facts.machine.ProgramsRef())
	d.refs = append(d.refs, d.facts.machine.VersionFiles()...)
	d.lease = cmp.Or(d.lease, "not all that it uses can be seen")
}

func (d *derivation) addHistory(ctx context.Context) error {
	refs := d.uses.Refs
	// A custom check that cannot be seen may well judge the branch's name. A test is taken not to.
	if d.uses.History || d.job.settings.Run != "" {
		refs = append(refs, machine.CurrentBranch)
	}
	switch {
	case d.used.Hidden != "" && !d.scope.Declared:
		refs = append(refs, machine.UsualRefs()...)
	case d.uses.History:
		d.dependOnTree("it reads git's history")
	case d.uses.Index:
		d.dependOnTree("it reads git's index")
		return nil
	case d.used.Hidden != "":
		// With the commit too, declaring inputs would never spare a run.
		d.refs = append(d.refs, marker.Ref{Kind: marker.History, Name: "refs/tags"})
		return nil
	default:
		return nil
	}
	history, err := d.facts.machine.HistoryRefs(ctx, refs)
	d.refs = append(d.refs, history...)
	return err
}

// addServers limits a pass that used a server, and ties one that was refused to that refusal.
func (d *derivation) addServers(ctx context.Context) {
	running := slices.Clone(d.uses.Sockets)
	for _, socket := range d.uses.Sockets {
		// A dead server's socket stays behind, and the next server replaces it. One from setup is new each time.
		if filepath.IsAbs(socket) && d.job.settings.Setup == "" {
			d.late = append(d.late, marker.Ref{Kind: marker.Path, Name: socket})
		}
	}
	for _, port := range d.uses.Ports {
		fact, err := d.facts.machine.Fresh().Fact(ctx, marker.Ref{Kind: marker.Port, Name: port})
		if err == nil && fact.Value == marker.Absent {
			d.result.Seen = append(d.result.Seen, fact)
		} else {
			running = append(running, port)
		}
	}
	server := d.uses.Host
	if len(running) > 0 {
		server = slices.Min(running)
		// A server on this machine, such as Docker or a build daemon, can read the tree for its client.
		d.assumeTree("it uses the server at " + plaintext.QuoteIfUnsafe(server))
	}
	if server != "" {
		d.lease = "it uses the server at " + plaintext.QuoteIfUnsafe(server)
	} else if d.used.MayConnect {
		d.lease = "it may use a server"
	}
}

func (d *derivation) addTree() {
	handed := map[string]bool{}
	for _, file := range d.scope.Files {
		handed[file] = true
	}
	for _, path := range slices.Sorted(maps.Keys(d.uses.Tree)) {
		access := d.uses.Tree[path]
		if d.isBesideTree(path, access) {
			d.addBesideTree(path, access)
		}
		isContent := access.Has(checks.Read | checks.Listed | checks.Executed)
		switch {
		case handed[path] && !access.Has(checks.Executed):
		case d.scope.WholeTree || d.result.WholeTreeReason != "":
			// The whole tree covers it. The classifier still wants to know of the documents that slow checks read.
			if isContent && access.Has(checks.ByProgram) && d.job.settings.Tier == checks.CI && d.isDocument(path) {
				d.refs = append(d.refs, marker.Ref{Kind: marker.File, Name: path})
			}
		case isContent:
			d.refs = append(d.refs, marker.Ref{Kind: marker.File, Name: path})
		default:
			d.refs = append(d.refs, marker.Ref{Kind: marker.Stat, Name: path})
		}
	}
}

func (d *derivation) isDocument(path string) bool {
	entry, _ := d.facts.listing.Find(path)
	return entry.Mode != filetree.Directory && d.facts.config.Classes[classify.Docs].Covers(path)
}

// isBesideTree reports whether a command found something in the snapshot that is neither in the tree nor carried.
func (d *derivation) isBesideTree(path string, access checks.Access) bool {
	// A file that was missing at first may have come while the command waited for it.
	wasFound := !access.Has(checks.Missing) || access.Has(checks.Read|checks.Executed) && sys.Exists(d.Path(path))
	if !wasFound || access.Has(checks.Made) || access&^checks.ByProgram == checks.Written {
		return false
	}
	entry, opaque := d.facts.listing.Nearest(path)
	return !opaque && entry.Path != path && path != ".git" && !d.facts.isCarried(path)
}

func (d *derivation) addVariables() {
	ignored := slices.Concat(d.facts.config.IgnoreEnv, d.job.settings.IgnoreEnv)
	names := slices.DeleteFunc(slices.Clone(d.used.Variables), func(name string) bool {
		return machine.Ignores(ignored, name) || strings.HasPrefix(name, "TREEMARK_OBSERVE")
	})
	d.refs = append(d.refs, d.job.settings.VariableRefs(names)...)
	if d.used.AllVariables {
		overridden := slices.Sorted(maps.Keys(d.job.settings.SetEnv))
		d.refs = append(d.refs, machine.EnvironmentRef(append(ignored, overridden...)))
	}
	// The check's own ignore_env is in its key.
	if len(d.facts.config.IgnoreEnv) > 0 {
		d.refs = append(d.refs, ignoreEnvRef())
	}
}

// ignoreEnvRef names the fact about the top-level ignore_env.
func ignoreEnvRef() marker.Ref { return marker.Ref{Kind: marker.Definition, Name: "ignore_env"} }

func (d *derivation) addOutside() {
	d.late = append(d.late, d.uses.Outside...)
	if file := d.uses.MayHaveRead; file != "" {
		d.lease = cmp.Or(d.lease, "it may read "+plaintext.QuoteIfUnsafe(file)+", which it writes")
	}
	for _, program := range d.used.Programs {
		d.refs = append(d.refs, d.job.settings.ProgramRefs(program)...)
	}
}

// removeMade removes from the snapshot what a command that was cut short had made there.
func (x *jobExec) removeMade(used checks.Usage) {
	root, err := os.OpenRoot(x.Path("."))
	if err != nil {
		return
	}
	defer root.Close()
	for path, access := range observe.Sort(used, x.layout()).Tree {
		if _, tracked := x.facts.listing.Find(path); access.Has(checks.Made) && !tracked {
			_ = root.RemoveAll(path)
		}
	}
}
