package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// GitHub is the [github] table: the workflow's matrix, and what its legs are given.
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
	// Secrets names the secrets that your own steps in the workflow get as variables.
	Secrets []string `toml:"secrets"`
	// Permissions gives the legs' token more than read access to the contents, such as id-token = "write".
	Permissions map[string]string `toml:"permissions"`
}

const (
	lowercase     = "abcdefghijklmnopqrstuvwxyz"
	digits        = "0123456789"
	alphanumerics = lowercase + "ABCDEFGHIJKLMNOPQRSTUVWXYZ" + digits
)

// validate is strict about characters, since these values reach the workflow's text, outputs and expressions.
func (g GitHub) validate(p Place) {
	validateAxis(p.At("os"), g.OS)
	validateAxis(p.At("go"), g.Go)
	for _, name := range slices.Sorted(maps.Keys(p.config.Checks)) {
		place := p
		place.key = []string{"checks", name, "os"}
		systems := p.config.Checks[name].OS
		if systems != nil && len(systems) == 0 {
			place.Fail(`list at least one runner, such as "ubuntu-latest", or remove the key`)
		}
		validateAxis(place, systems)
	}
	for _, job := range slices.Sorted(maps.Keys(g.Jobs)) {
		p.At("jobs", job).Class(strings.TrimPrefix(g.Jobs[job], "!"))
	}
	if g.Shards != nil && (*g.Shards < 1 || *g.Shards > 100_000) {
		p.At("shards").Fail("write how many jobs share the tests, from 1 to 256")
	}
	for i, name := range g.Secrets {
		repeated := slices.ContainsFunc(g.Secrets[:i], func(other string) bool { return strings.EqualFold(other, name) })
		if !madeOf(name, alphanumerics+"_") || strings.IndexAny(name, digits) == 0 || repeated {
			p.At("secrets").Fail(fmt.Sprintf(`%q must appear once, and be the name of a secret, such as "API_TOKEN"`, name))
		}
	}
	for _, scope := range slices.Sorted(maps.Keys(g.Permissions)) {
		if !madeOf(scope, lowercase+"-") {
			p.At("permissions", scope).Fail("write the name of a permission, such as pull-requests")
		}
		p.At("permissions", scope).OneOf(g.Permissions[scope], "read", "write")
	}
}

// validateAxis requires distinct names of runners or versions.
func validateAxis(p Place, values []string) {
	for i, value := range values {
		if !madeOf(value, alphanumerics+"._-") || slices.Contains(values[:i], value) {
			p.Fail(fmt.Sprintf("%q must appear once, and hold only letters, digits and . _ -", value))
		}
	}
}

// madeOf reports whether a word has only the allowed characters, and cannot be taken for an option.
func madeOf(word, allowed string) bool {
	return word != "" && word[0] != '-' && strings.Trim(word, allowed) == ""
}
