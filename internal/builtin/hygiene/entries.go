package hygiene

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/builtin/links"
)

const defaultMaxKB = 500

// largeFile sees only the small pointer of a file in Git LFS.
func largeFile(settings checks.Settings, _ filetree.Entry, t traits) (int, string) {
	limit := int64(cmp.Or(settings.MaxKB, defaultMaxKB))
	kilobytes := (t.size + 1023) / 1024
	if kilobytes <= limit {
		return 0, ""
	}
	return 0, fmt.Sprintf("the file has %d KB, and the limit is %d", kilobytes, limit)
}

// IsExecutable reports whether git has a file as executable.
func IsExecutable(file filetree.Entry) bool { return file.Mode == "100755" }

func missingShebang(_ checks.Settings, file filetree.Entry, t traits) (int, string) {
	if !IsExecutable(file) || t.has(startsWithShebang|lfsPointer) {
		return 0, ""
	}
	return 1, "the file is executable, and does not start with #!"
}

func scriptNotExecutable(_ checks.Settings, file filetree.Entry, t traits) (int, string) {
	if IsExecutable(file) || !t.has(startsWithShebang) {
		return 0, ""
	}
	return 1, "the file starts with #!, and is not executable"
}

// findCaseConflicts returns each file that has, or is below, a name that differs from another only in case.
func findCaseConflicts(_ context.Context, s *Survey, _ checks.Settings) ([]Finding, error) {
	var findings []Finding
	var visit func(dir string)
	visit = func(dir string) {
		children := s.listing.Children(dir)
		hasCapitals := func(child filetree.Entry) bool {
			name := path.Base(child.Path)
			return name != strings.ToLower(name)
		}
		if !slices.ContainsFunc(children, hasCapitals) {
			for _, child := range children {
				if child.Mode == filetree.Directory {
					visit(child.Path)
				}
			}
			return
		}
		spellings := make(map[string][2]string, len(children)) // the first and the last of each
		for _, child := range children {
			lower := strings.ToLower(child.Path)
			spellings[lower] = [2]string{cmp.Or(spellings[lower][0], child.Path), child.Path}
		}
		for _, child := range children {
			pair := spellings[strings.ToLower(child.Path)]
			add := func(file filetree.Entry) {
				problem := fmt.Sprintf("%q and %q are one name on macOS and Windows", pair[0], pair[1])
				findings = append(findings, Finding{File: file, Problem: problem})
			}
			conflicts := pair[0] != pair[1]
			switch isDir := child.Mode == filetree.Directory; {
			case conflicts && isDir:
				s.listing.Walk(child.Path, add)
			case conflicts:
				add(child)
			case isDir:
				visit(child.Path)
			}
		}
	}
	visit(".")
	return findings, nil
}

func findBrokenSymlinks(ctx context.Context, s *Survey, _ checks.Settings) ([]Finding, error) {
	resolver, err := links.NewResolver(ctx, s.contents, s.listing)
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, file := range s.listing.Files {
		if file.Mode != filetree.Symlink {
			continue
		}
		if _, problem := resolver.Find(file.Path); problem != "" {
			findings = append(findings, Finding{File: file, Problem: "broken symbolic link: " + problem})
		}
	}
	return findings, nil
}
