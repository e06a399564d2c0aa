package golang

import (
	"fmt"
	"math"
	"strings"

	"golang.org/x/tools/cover"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/marker"
)

// splitProfile cuts the profile of several packages into one for each, by import path.
func splitProfile(profile string) map[string]string {
	mode, blocks, _ := strings.Cut(profile, "\n")
	lines := map[string][]string{}
	for line := range strings.Lines(blocks) {
		lines[filetree.Dir(line)] = append(lines[filetree.Dir(line)], line)
	}
	profiles := map[string]string{}
	for path, own := range lines {
		profiles[path] = mode + "\n" + strings.Join(own, "")
	}
	return profiles
}

// concludeCoverage merges the profiles of fresh and stored passes alike.
func concludeCoverage(settings checks.Coverage, passes []marker.Pass) (checks.Conclusion, error) {
	mode := "mode: set"
	var all strings.Builder
	for _, pass := range passes {
		if first, blocks, ok := strings.Cut(dataOf(pass).Coverage, "\n"); ok {
			mode = first
			all.WriteString(blocks)
		}
	}
	profiles, err := cover.ParseProfilesFromReader(strings.NewReader(mode + "\n" + all.String()))
	if err != nil {
		return checks.Conclusion{}, fmt.Errorf("merging coverage profiles: %w", err)
	}
	merged := []byte(mode + "\n")
	var statements, covered int
	for _, profile := range profiles {
		for _, b := range profile.Blocks {
			merged = fmt.Appendf(merged, "%s:%d.%d,%d.%d %d %d\n", profile.FileName, b.StartLine, b.StartCol, b.EndLine, b.EndCol, b.NumStmt, b.Count)
			statements += b.NumStmt
			if b.Count > 0 {
				covered += b.NumStmt
			}
		}
	}
	percent := 100.0
	if statements > 0 {
		percent = 100 * float64(covered) / float64(statements)
	}
	conclusion := checks.Conclusion{Summary: fmt.Sprintf("%.1f%% of statements covered", percent)}
	if percent < settings.Threshold {
		conclusion.Failure = fmt.Sprintf("coverage is %g%% (%d of %d statements), under the threshold of %g%%: add tests, or lower the threshold in %s\n",
			math.Floor(percent*100)/100, covered, statements, settings.Threshold, config.FileName)
	}
	if settings.Profile != "" {
		conclusion.Files = map[string]string{settings.Profile: string(merged)}
	}
	return conclusion, nil
}
