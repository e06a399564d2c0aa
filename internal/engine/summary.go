package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/marker"
)

// summarise derives the outcome from a plan and its results, which are nil if nothing ran.
func summarise(p *plan, results map[*job]*result, recordingNotes []string) *Outcome {
	o := &Outcome{
		Version: 1, Tree: p.tree, Subject: p.subject, Tier: p.tier, Rerun: p.rerun,
		Skipped: p.skipped, Passed: true, Checks: []*CheckOutcome{},
	}
	notes := slices.Clone(p.notes)
	for _, j := range p.jobs {
		check := summariseJob(p, j, results[j])
		o.Checks = append(o.Checks, check)
		if j.leftOut == "" && check.Status != Passed && check.Status != Cached {
			o.Passed = false
		}
		if j.marker != nil && j.mustRun == "" && j.marker.Time.After(o.Marked) {
			o.Marked = j.marker.Time
		}
		if j.answered && j.marker.Remote != nil {
			o.Remote = j.marker.Remote
		}
		if r := results[j]; r != nil {
			o.Written = append(o.Written, r.written...)
			notes = append(notes, r.notes...)
		}
	}
	neededWork := func(j *job) bool { return j.marker == nil || results[j].ran }
	if p.preview || results != nil && slices.ContainsFunc(p.asked(), neededWork) {
		o.Marked = time.Time{}
	}
	for _, note := range append(notes, recordingNotes...) {
		if note != "" && !slices.Contains(o.Notes, note) {
			o.Notes = append(o.Notes, note)
		}
	}
	return o
}

func summariseJob(p *plan, j *job, r *result) *CheckOutcome {
	o := &CheckOutcome{Name: j.Name, Unit: j.Unit, Shardable: j.Shardable, Unnamed: j.leftOut == notNamed}
	if j.work != nil {
		o.Total = len(j.units)
		o.Reused = o.Total - len(j.pending())
		o.PerFile = j.byFile()
	}
	for _, u := range j.units {
		if status := r.statusOf(u); !j.byFile() || status != Cached || p.preview {
			o.Units = append(o.Units, UnitOutcome{Name: u.Name, Status: status, Reason: u.reason, Tests: r.testsOf(u)})
		}
	}
	o.Status, o.Reason = plannedStatus(j)
	if r == nil {
		return o
	}
	o.Seconds = r.seconds
	o.Failures = r.located
	switch {
	case r.blockedBy != "":
		o.Status = Skipped
		o.Reason = "it needs " + r.blockedBy + ", which did not pass"
	case r.stopped:
		o.Status = Stopped
		o.Reason = ""
		o.Unfinished = r.unfinished(j)
		o.SoFar = r.soFar
		if len(r.failures) > 0 {
			o.Status = Failed
		}
		if !r.ran {
			o.Reason = "it had not started"
		}
	case r.err != nil:
		o.Status = Broken
		o.Reason = r.err.Error()
	case !r.succeeded(j):
		o.Status = Failed
		o.Reason = r.summary
	case r.ran:
		o.Status = Passed
		o.Reason = r.summary
	default:
		o.Reason = cmp.Or(r.summary, o.Reason)
	}
	return o
}

// plannedStatus is what a job comes to before anything runs.
func plannedStatus(j *job) (Status, string) {
	if j.leftOut != "" {
		return Skipped, j.leftOut
	}
	var newest time.Time
	for _, u := range j.units {
		if u.runs {
			return Pending, u.reason
		}
		if u.stored != nil && u.stored.Time.After(newest) {
			newest = u.stored.Time
		}
	}
	switch {
	case j.answered:
		return Cached, markerReason(j.marker)
	case j.work == nil:
		return Pending, ""
	case len(j.units) == 0:
		return Passed, "nothing to check"
	}
	return Cached, "passed " + plaintext.Ago(newest)
}

func markerReason(m *marker.Marker) string {
	if m.Remote != nil {
		return "passed " + plaintext.Ago(m.Time) + " on " + m.Remote.Host
	}
	return "passed " + plaintext.Ago(m.Time)
}
