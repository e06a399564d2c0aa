package golangci

import (
	"context"
	"path"
	"regexp"
	"strings"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/plaintext"
)

// A Pin is the golangci-lint that a repository asks for. The zero Pin is whichever is installed.
type Pin struct {
	// IsTool means that go.mod names it as a tool.
	IsTool bool
	// Version is a release such as "v2.7.2", or a series such as "v2.7".
	Version string
}

// VersionPattern matches a version, and captures it without its "v".
const VersionPattern = `v?(\d+\.\d+(?:\.\d+)?)`

// FindPin reads the pin of the module in dir from the files where teams keep it.
func FindPin(ctx context.Context, files filetree.Reader, listing *filetree.Listing, dir string) (Pin, error) {
	const mise = `(?m)^\s*"?[\w:./-]*golangci-lint"?\s*=\s*(?:\{.*version\s*=\s*)?["']` + VersionPattern
	sources := []struct{ name, pattern string }{
		{path.Join(dir, "go.mod"), `(?m)^\s*(?:tool\s+)?\S+/cmd/golangci-lint\s*$`},
		{".golangci-lint-version", `\A\s*` + VersionPattern},
		{".tool-versions", `(?m)^golangci-lint\s+` + VersionPattern},
		{"mise.toml", mise},
		{".mise.toml", mise},
		{".config/mise.toml", mise},
		{"Makefile", `(?m)^(?:export\s+)?GOLANGCI_?(?:LINT_?)?VERSION\s*[:?]*=\s*"?` + VersionPattern},
	}
	for _, source := range sources {
		entry, _ := listing.Find(source.name)
		if !entry.Mode.Regular() {
			continue
		}
		var match []string
		err := files.ReadFiles(ctx, []filetree.Entry{entry}, func(_ filetree.Entry, content []byte) error {
			match = regexp.MustCompile(source.pattern).FindStringSubmatch(plaintext.Decode(content))
			return nil
		})
		switch {
		case err != nil:
			return Pin{}, err
		case len(match) == 1:
			return Pin{IsTool: true}, nil
		case len(match) == 2:
			return Pin{Version: "v" + match[1]}, nil
		}
	}
	return Pin{}, nil
}

// Program is the words for sh that start the pinned linter on any machine with Go.
func (p Pin) Program() string {
	switch major, _, _ := strings.Cut(p.Version, "."); {
	case p.IsTool:
		return "go tool golangci-lint"
	case p.Version == "":
		return "golangci-lint"
	case major == "v1":
		return "go run github.com/golangci/golangci-lint/cmd/golangci-lint@" + p.Version
	default:
		return "go run github.com/golangci/golangci-lint/" + major + "/cmd/golangci-lint@" + p.Version
	}
}

// command is a line for sh. It prefers the installed linter if that has the
// pinned version, since `go run` needs the network and at first takes minutes.
func (p Pin) command(args string) string {
	pinned := p.Program() + " " + args
	if p.Version == "" {
		return pinned
	}
	version := strings.TrimPrefix(p.Version, "v")
	return `case "$(golangci-lint version 2>&1)" in *"version "` + version + `[\ .]* | *"version v"` + version + `[\ .]*) ` +
		"golangci-lint " + args + " ;; *) " + pinned + " ;; esac"
}
