package config

import (
	"fmt"
	"slices"
	"strings"
)

// GitHub is the [github] table: the axes of the workflow's matrix.
type GitHub struct {
	// OS lists the runners. The first also runs the checks other than the tests.
	OS []string `toml:"os"`
	// Go lists the versions that the tests run with. None means the one in go.mod.
	Go []string `toml:"go"`
	// Shards is how many jobs share the test packages.
	Shards *int `toml:"shards"`
	// Jobs ties each of the user's own jobs to a class, or with "!" to its
	// absence. The gate accepts that job's skip only when the class explains it.
	Jobs map[string]string `toml:"jobs"`
}

func (g GitHub) validate(p Place) {
	// These values reach the workflow's outputs and expressions.
	unsafe := func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-", r)
	}
	for key, values := range map[string][]string{"os": g.OS, "go": g.Go} {
		for i, value := range values {
			if value == "" || value[0] == '-' || strings.ContainsFunc(value, unsafe) || slices.Contains(values[:i], value) {
				p.At(key).Fail(fmt.Sprintf("%q must appear once, and hold only letters, digits and . _ -", value))
			}
		}
	}
	for job, class := range g.Jobs {
		p.At("jobs", job).OneOf(strings.TrimPrefix(class, "!"), p.config.Classes.Names()...)
	}
	if g.Shards != nil && (*g.Shards < 1 || *g.Shards > 100_000) {
		p.At("shards").Fail("write how many jobs share the tests, from 1 to 256")
	}
}
