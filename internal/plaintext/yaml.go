package plaintext

import (
	"regexp"
	"sort"
	"strconv"
	"strings"
)

// maxSearched is the size up to which a text is parsed again and again to find a fault's line.
const maxSearched = 1 << 20

// YAMLFault returns the line of the fault that parse finds in a text, and its
// description. The YAML library names no line for some faults, and for others
// the line where the enclosing block starts. So this looks for the shortest
// start of the text that has the same fault.
func YAMLFault(text string, fault error, parse func(string) error) (line int, problem string) {
	form := regexp.MustCompile(`^(?:yaml: )?(?:unmarshal errors:\s*)?(?:line (\d+): )?(.*)`)
	parts := form.FindStringSubmatch(fault.Error())
	line, _ = strconv.Atoi(parts[1])
	problem = QuoteIfUnsafe(parts[2])
	if len(text) > maxSearched || line > 0 && strings.Contains(fault.Error(), "unmarshal errors") {
		return max(line, 1), problem
	}
	var ends []int
	end := 0
	for textLine := range strings.Lines(text) {
		end += len(textLine)
		ends = append(ends, end)
	}
	last := max(len(ends)-1, 0)
	return 1 + sort.Search(last, func(i int) bool {
		err := parse(text[:ends[i]])
		return err != nil && err.Error() == fault.Error()
	}), problem
}
