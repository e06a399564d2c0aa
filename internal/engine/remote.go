package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/marker"
)

// Settings says which of one machine's settings each check's pass rests on, for another machine to compare.
type Settings struct {
	// Nonce keys the digests of variables. The machine that compares chooses it.
	Nonce   string
	ByCheck map[string]marker.Manifest
}

// SettingsOf returns the settings behind the passes that hold for the tree on this machine.
func (t *Tree) SettingsOf(ctx context.Context, outcome *Outcome, nonce string) Settings {
	settings := Settings{Nonce: nonce, ByCheck: map[string]marker.Manifest{}}
	m := t.Machine()
	for _, check := range outcome.Checks {
		if holding := holdingMarker(ctx, t.markers(), check.Name, Request{}, m); holding != nil {
			passed, _ := holding.Passed(check.Name)
			settings.ByCheck[check.Name] = m.Settings(ctx, passed.Facts, nonce)
		}
	}
	return settings
}

// RecordRemote takes another machine's outcome of running a request on this tree. If that is a
// pass of exactly what was asked, it records a marker for the checks whose settings are the same here.
func (t *Tree) RecordRemote(ctx context.Context, req Request, far *Outcome, settings Settings) error {
	if far.Tree != t.ID {
		return fmt.Errorf("it judged the tree %q, and %s was sent", far.Tree, git.Short(t.ID))
	}
	cfg, err := t.Config(ctx)
	if err != nil {
		return err
	}
	here := t.Machine()
	p, err := t.selectJobs(ctx, req, here)
	if err != nil {
		return err
	}
	statuses := map[string]Status{}
	for _, check := range far.Checks {
		statuses[check.Name] = check.Status
	}
	m := marker.Marker{Tree: t.ID, Time: time.Now(), Config: cfg.Source(), Remote: far.Remote}
	for _, name := range p.names {
		passed := statuses[name] == Passed || statuses[name] == Cached
		if far.Passed && !passed && p.job(name) != nil {
			return fmt.Errorf("it reported a pass without the check %s", name)
		}
		if statuses[name] == Failed {
			t.Markers().Unmark(t.ID, name)
		}
		check := marker.Check{Name: name}
		if passed && far.Passed && cfg.Checks[name].Cacheable() {
			there, known := settings.ByCheck[name]
			facts, difference := here.Shares(ctx, there, settings.Nonce)
			if !known {
				difference = "it was not recorded there"
			}
			if difference == "" {
				check = marker.Check{Name: name, Passed: true, Facts: facts}
			} else {
				far.Notes = append(far.Notes, fmt.Sprintf("the pass of %s will not count in this machine's hooks: %s",
					name, plaintext.StripControl(difference)))
			}
		}
		m.Checks = append(m.Checks, check)
	}
	if far.Passed {
		t.Markers().Mark(m)
	}
	if note := t.storeTrouble(); note != "" {
		far.Notes = append(far.Notes, note)
	}
	return nil
}
