package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/builtin"
	"github.com/treemark/treemark/internal/machine"
	"github.com/treemark/treemark/marker"
)

// A job is one check within a plan.
type job struct {
	checks.Check
	settings checks.Settings
	// leftOut says why the request does not ask for it, if it does not.
	leftOut string
	// mustRun says why it runs whatever is stored, if it does.
	mustRun string
	// marker is one that holds now and says that it has passed, if there is one.
	marker *marker.Marker
	// answered means that the marker stands in for running it.
	answered bool
	// partial means that the request has only some of its units.
	partial bool
	// focus is what narrows it, if anything does.
	focus *checks.Focus

	// The rest is set only if the check was planned.

	work  *checks.Plan
	units []unit
	needs []*job
	// alone means that it wrote in the snapshot last time.
	alone bool
}

// A plan is what a request comes to. It does not change once it is made.
type plan struct {
	tree, subject string
	tier          checks.Tier
	rerun         string
	// names lists every check that the tree has, and jobs those of the tier.
	names []string
	jobs  []*job
	notes []string
	// skipped lists the checks that the request would need, but for [Request.Skip].
	skipped []string
	// preview means that nothing will run, and every unit is to be listed.
	preview bool
}

// hasOwnFlags reports whether the job runs in a way that says nothing about the check as it is configured.
func (j *job) hasOwnFlags() bool { return j.focus != nil && len(j.focus.Flags) > 0 }

// asked returns the jobs that must pass.
func (p *plan) asked() []*job {
	return slices.DeleteFunc(slices.Clone(p.jobs), func(j *job) bool { return j.leftOut != "" })
}

// job returns one of the jobs that must pass, or nil.
func (p *plan) job(name string) *job {
	for _, j := range p.jobs {
		if j.Name == name && j.leftOut == "" {
			return j
		}
	}
	return nil
}

// isAnswered reports whether markers alone answer the request.
func (p *plan) isAnswered() bool {
	return !slices.ContainsFunc(p.asked(), func(j *job) bool { return !j.answered })
}

// Checks returns the enabled checks that apply to the tree. A marker lists
// them, which spares a hook from reading the tree.
func (t *Tree) Checks(ctx context.Context) (_ []checks.Check, err error) {
	markers := t.markers()
	var listing *filetree.Listing
	if len(markers) == 0 {
		if listing, err = t.Listing(ctx); err != nil {
			return nil, err
		}
	}
	cfg, err := t.Config(ctx)
	if err != nil {
		return nil, err
	}
	enabled := builtin.Enabled(cfg)
	if len(markers) > 0 {
		return slices.DeleteFunc(enabled, func(check checks.Check) bool {
			listed, _ := markers[0].Passed(check.Name)
			return listed.Name == ""
		}), nil
	}
	return applicable(enabled, listing)
}

func applicable(all []checks.Check, listing *filetree.Listing) (applying []checks.Check, err error) {
	for _, check := range all {
		applies := true
		if check.Applies != nil {
			if applies, err = check.Applies(listing); err != nil {
				return nil, err
			}
		}
		if applies {
			applying = append(applying, check)
		}
	}
	return applying, nil
}

// selectJobs gives the plan as far as markers tell it: which checks are asked
// for, and which of those have passed on this machine as it is now.
func (t *Tree) selectJobs(ctx context.Context, req Request, m *machine.Machine) (*plan, error) {
	all, err := t.Checks(ctx)
	if err != nil {
		return nil, err
	}
	cfg, err := t.Config(ctx)
	if err != nil {
		return nil, err
	}
	p := &plan{tree: t.ID, subject: t.Subject, tier: req.Tier, names: namesOf(all)}
	settings := maps.Clone(cfg.Checks)
	extra, err := t.extraChecks(ctx, req.Extra, settings)
	if err != nil {
		return nil, err
	}
	all = append(all, extra...)
	reasons, err := leftOut(settings, namesOf(all), req)
	if err != nil {
		return nil, err
	}
	p.skipped, p.notes = skip(reasons, settings, namesOf(all), req)
	if req.Change != nil {
		p.tier = checks.Verify
	}
	for _, check := range all {
		j := &job{Check: check, settings: settings[check.Name], leftOut: reasons[check.Name]}
		if !req.Tier.Includes(j.settings.Tier) {
			continue
		}
		p.jobs = append(p.jobs, j)
		if j.leftOut == notNamed && req.Focus != nil && len(req.Focus.Flags) == 0 && !req.Force {
			// The tests' passes may rest on another check's, which a marker can vouch for.
			j.marker = holdingMarker(ctx, t.markers(), check.Name, req, m)
		}
		if j.leftOut != "" {
			continue
		}
		if j.settings.Tier == checks.CI {
			p.tier = checks.CI
		}
		if slices.Contains(req.Only, check.Name) {
			j.focus = req.Focus
		}
		narrowed := j.hasOwnFlags() || j.focus != nil && len(j.focus.Packages) > 0
		j.partial = narrowed || req.Shard != nil && check.Shardable
		j.mustRun = mustRun(req, j)
		j.marker = holdingMarker(ctx, t.markers(), check.Name, req, m)
		wantsPasses := narrowed || req.WantTestsOf == check.Name || req.WantProfile && j.settings.Coverage != nil
		j.answered = j.marker != nil && j.mustRun == "" && !wantsPasses
	}
	p.rerun = "treemark " + string(p.tier) + cmp.Or(req.RerunArgs, t.RerunArgs)
	return p, nil
}

// extraChecks returns those of a caller's checks that apply, and adds their settings.
func (t *Tree) extraChecks(
	ctx context.Context, extra []checks.Check, settings map[string]checks.Settings,
) ([]checks.Check, error) {
	if len(extra) == 0 {
		return nil, nil
	}
	for _, check := range extra {
		if _, taken := settings[check.Name]; taken || check.Name == "" || check.Plan == nil {
			return nil, fmt.Errorf("the check %q needs a Plan, and a Name that no other check has", check.Name)
		}
		settings[check.Name] = checks.Settings{Tier: cmp.Or(check.Tier, checks.Verify)}
	}
	listing, err := t.Listing(ctx)
	if err != nil {
		return nil, err
	}
	return applicable(extra, listing)
}

func namesOf(all []checks.Check) []string {
	names := make([]string, len(all))
	for i, check := range all {
		names[i] = check.Name
	}
	return names
}

func holdingMarker(
	ctx context.Context, markers []marker.Marker, name string, req Request, m *machine.Machine,
) *marker.Marker {
	for _, candidate := range markers {
		check, passed := candidate.Passed(name)
		counts := candidate.Remote == nil || req.AcceptRemote
		if passed && counts && m.Holds(ctx, candidate.Facts) && m.Holds(ctx, check.Facts) {
			return &candidate
		}
	}
	return nil
}

// mustRun says why a check runs whatever is stored, or returns "".
func mustRun(req Request, j *job) string {
	switch {
	case req.Force:
		return "--force"
	case j.hasOwnFlags():
		return "it was given flags"
	case j.focus != nil && j.focus.Verbose != nil:
		return "its output is wanted"
	case !j.settings.Cacheable():
		return "it has cache = false"
	case req.WantOutputs && len(j.settings.Outputs) > 0:
		return "its outputs are wanted"
	}
	return ""
}
