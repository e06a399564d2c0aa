package snapshot

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/sys"
)

// mise and direnv refuse a configuration until the user has trusted its path.
// The snapshot gets the trust that the checkout has, and no more.

const miseTrust = "MISE_TRUSTED_CONFIG_PATHS"

// Env returns the variables that commands in the snapshot need beside the user's.
func (s *Snapshot) Env() []string { return slices.Clone(s.env) }

func (s *Snapshot) shareTrust(ctx context.Context) {
	var miseDirs, direnvFiles []string
	note := func(file string) {
		if path.Base(file) == ".envrc" {
			direnvFiles = append(direnvFiles, file)
		} else if dir, isConfig := miseRoot(file); isConfig {
			miseDirs = append(miseDirs, dir)
		}
	}
	for _, entry := range s.spec.Listing.Files {
		note(entry.Path)
	}
	for file := range s.carried.files {
		note(file)
	}
	slices.Sort(miseDirs)
	s.trustMise(ctx, slices.Compact(miseDirs))
	if len(direnvFiles) > 0 {
		s.trustDirenv(ctx, direnvFiles)
	}
}

// miseRoot returns the directory that a file of mise's configures.
func miseRoot(file string) (dir string, isConfig bool) {
	if !strings.Contains(file, "mise") && !strings.HasSuffix(file, ".tool-versions") {
		return "", false
	}
	parts := strings.Split(file, "/")
	for i, part := range parts {
		name, _, _ := strings.Cut(strings.TrimPrefix(part, "."), ".")
		isTask := name == "mise-tasks" || name == "mise" && i+2 < len(parts) && parts[i+1] == "tasks"
		if isTask || name == "tool-versions" || name == "mise" && path.Ext(file) == ".toml" {
			return path.Clean(strings.TrimSuffix(strings.Join(parts[:i], "/"), ".config")), true
		}
	}
	return "", false
}

func (s *Snapshot) trustMise(ctx context.Context, dirs []string) {
	var trusted []string
	for _, dir := range dirs {
		ours := filepath.Join(s.Dir, dir)
		if slices.ContainsFunc(trusted, func(above string) bool { return sys.Within(above, ours) }) {
			continue
		}
		// It prints a line for each configured directory from the top down to this one.
		answer := s.ask(ctx, filepath.Join(s.spec.Repo.Root, dir), "mise", "trust", "--show")
		if strings.HasSuffix(strings.TrimSpace(answer), ": trusted") {
			trusted = append(trusted, ours)
		}
	}
	if len(trusted) > 0 {
		trusted = append(filepath.SplitList(s.spec.Machine.Getenv(miseTrust)), trusted...)
		s.env = []string{miseTrust + "=" + strings.Join(trusted, string(os.PathListSeparator))}
	}
}

// trustDirenv allows a copy only if it has the content that the user allowed.
func (s *Snapshot) trustDirenv(ctx context.Context, files []string) {
	forgetDirenv(s.slot)
	for _, file := range files {
		theirs, ours := filepath.Join(s.spec.Repo.Root, file), filepath.Join(s.Dir, file)
		allowed, err := os.ReadFile(theirs)
		if copied, _ := os.ReadFile(ours); err != nil || string(copied) != string(allowed) {
			continue
		}
		status := s.ask(ctx, filepath.Dir(theirs), "direnv", "status")
		if strings.Contains(status, "\nFound RC allowed true\n") || strings.Contains(status, "\nFound RC allowed 0\n") {
			s.ask(ctx, filepath.Dir(ours), "direnv", "allow", ours)
		}
	}
}

// forgetDirenv removes direnv's records of the files in a slot. Each holds the path that it allows.
func forgetDirenv(slot string) {
	home, _ := os.UserHomeDir()
	records := filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "direnv", "allow")
	_ = removeEntries(records, func(entry os.DirEntry) bool {
		allowed, _ := os.ReadFile(filepath.Join(records, entry.Name()))
		return strings.HasPrefix(string(allowed), slot+string(filepath.Separator))
	})
}

// ask returns what a tool prints in dir, or "" if it is not installed or fails.
// A check that needs the tool then says what is wrong.
func (s *Snapshot) ask(ctx context.Context, dir, tool string, args ...string) string {
	program, err := s.spec.Machine.LookPath(tool)
	if err != nil {
		return ""
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = append(s.spec.Machine.Env(), "PWD="+dir, "NO_COLOR=1")
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return string(out)
}
