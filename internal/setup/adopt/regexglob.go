package adopt

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/treemark/treemark/glob"
)

// While an expression is spelled out, these stand for ^, $ and .* in its globs.
const (
	begin    = "\x01"
	end      = "\x02"
	anything = "\x00"
)

// maxGlobs keeps treemark.toml readable.
const maxGlobs = 64

// globsFor returns globs for the paths in which a regular expression finds a
// match, or an error if it says more than globs can.
func globsFor(expression string) ([]string, error) {
	fault := fmt.Errorf("the pattern %.60q cannot be written as globs", strings.Join(strings.Fields(expression), " "))
	parsed, err := syntax.Parse(withoutVerbosity(expression), syntax.Perl)
	if err != nil {
		return nil, fault
	}
	var globs []string
	for _, spelling := range spell(parsed) {
		spelling = strings.TrimPrefix(anything+spelling, anything+begin)
		spelling = strings.TrimSuffix(spelling+anything, end+anything)
		spelling = regexp.MustCompile(`\**\x00[\x00*]*`).ReplaceAllString(spelling, anything)
		if strings.ContainsAny(spelling, begin+end) || strings.Contains(spelling, "**") ||
			strings.Count(spelling, anything) > 4 {
			return nil, fault
		}
		globs = append(globs, acrossDirectories(spelling)...)
	}
	isUnsound := func(pattern string) bool { return glob.Problem(pattern) != "" || glob.Clean(pattern) != pattern }
	if len(globs) == 0 || len(globs) > maxGlobs || slices.ContainsFunc(globs, isUnsound) {
		return nil, fault
	}
	return slices.Compact(slices.Sorted(slices.Values(globs))), nil
}

// acrossDirectories writes .* in a glob's terms, where a star stops at a slash.
func acrossDirectories(spelling string) (globs []string) {
	before, after, found := strings.Cut(spelling, anything)
	if !found {
		return []string{spelling}
	}
	var ways []string
	switch startsName := before == "" || strings.HasSuffix(before, "/"); {
	case startsName && after == "":
		ways = []string{"**"}
	case startsName:
		ways = []string{"**/*"}
	default:
		ways = []string{"*", "*/**/*"}
	}
	for _, rest := range acrossDirectories(after) {
		for _, way := range ways {
			globs = append(globs, before+way+rest)
		}
	}
	return globs
}

// spell lists the texts that an expression stands for, or returns nil if it cannot.
func spell(node *syntax.Regexp) (all []string) {
	switch node.Op {
	case syntax.OpEmptyMatch:
		return []string{""}
	case syntax.OpBeginText:
		return []string{begin}
	case syntax.OpEndText:
		return []string{end}
	case syntax.OpAnyCharNotNL:
		return []string{"?"} // nearly always a dot that was not escaped
	case syntax.OpLiteral:
		if node.Flags&syntax.FoldCase == 0 && !strings.ContainsAny(string(node.Rune), begin+end+anything+"*") {
			return []string{glob.Escape(string(node.Rune))}
		}
	case syntax.OpCharClass:
		for i := 0; i < len(node.Rune); i += 2 {
			for r := node.Rune[i]; r <= node.Rune[i+1]; r++ {
				if all = append(all, glob.Escape(string(r))); len(all) > 10 || r < ' ' || r == '*' {
					return nil
				}
			}
		}
	case syntax.OpCapture:
		return spell(node.Sub[0])
	case syntax.OpQuest:
		if all = spell(node.Sub[0]); all != nil {
			return append(all, "")
		}
	case syntax.OpStar, syntax.OpPlus:
		// Taking + for * adds only paths that nobody has, such as "src/.py".
		return map[string][]string{`(?-s:.)`: {anything}, `[^/]`: {"*"}}[node.Sub[0].String()]
	case syntax.OpAlternate:
		for _, branch := range node.Sub {
			some := spell(branch)
			if all = append(all, some...); some == nil {
				return nil
			}
		}
	case syntax.OpConcat:
		all = []string{""}
		for _, part := range node.Sub {
			var longer []string
			for _, tail := range spell(part) {
				for _, head := range all {
					longer = append(longer, head+tail)
				}
			}
			if all = longer; len(all) > maxGlobs {
				return nil
			}
		}
	}
	return all
}

// withoutVerbosity removes the spaces and comments that Python allows after (?x).
func withoutVerbosity(expression string) string {
	verbose, found := strings.CutPrefix(strings.TrimSpace(expression), "(?x)")
	if !found {
		return expression
	}
	return regexp.MustCompile(`(\\.|\[(?:\\.|[^\]\\])*\])|#.*|\s+`).ReplaceAllString(verbose, "$1")
}

func excluding(globs []string) (exclusions []string) {
	for _, pattern := range globs {
		exclusions = append(exclusions, "!"+pattern)
	}
	return exclusions
}
