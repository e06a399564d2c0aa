package hook

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/shell"
)

// patchTool is how Codex edits files. Its input is a patch in a format of its own.
const patchTool = "apply_patch"

// patchEdits returns what a patch would do to the files under dir.
func patchEdits(dir, patch string) (edits []fileEdit) {
	lines := strings.Split(strings.ReplaceAll(patch, "\r\n", "\n"), "\n")
	for i, line := range lines {
		action, path := patchHeader(dir, line)
		if action != "Add File" && action != "Update File" && action != "Delete File" || !shell.Known(path) {
			continue
		}
		body := lines[i+1:]
		if end := slices.IndexFunc(body, endsFile); end >= 0 {
			body = body[:end]
		}
		var edit fileEdit
		edit.Path = path
		edit.Before = readText(path)
		switch action {
		case "Add File":
			edit.After = applyHunks("", body)
		case "Update File":
			edit.After = applyHunks(edit.Before, body)
		case "Delete File":
			edit.unforeseen = true
		}
		if next, to := patchHeader(dir, append(slices.Clip(body), "")[0]); next == "Move to" {
			edit.from = path
			edit.Path = to
		}
		edits = append(edits, edit)
	}
	return edits
}

// patchHeader reads a line such as "*** Add File: a.go". For any other line, action is "".
func patchHeader(dir, line string) (action, path string) {
	header, isHeader := strings.CutPrefix(line, "*** ")
	action, name, hasName := strings.Cut(header, ": ")
	if !isHeader || !hasName {
		return "", ""
	}
	return action, shell.Join(dir, filepath.FromSlash(strings.TrimSpace(name)))
}

func endsFile(line string) bool {
	return strings.HasPrefix(line, "*** End Patch") || strings.HasPrefix(line, "*** ") && strings.Contains(line, " File: ")
}

// A hunk replaces some lines, which come after the line that is its anchor.
type hunk struct {
	anchor   string
	old, new []string
}

func parseHunks(body []string) []hunk {
	hunks := []hunk{{}}
	for _, line := range body {
		h := &hunks[len(hunks)-1]
		text := line[min(len(line), 1):]
		switch {
		case strings.HasPrefix(line, "@@"):
			hunks = append(hunks, hunk{anchor: strings.TrimSpace(line[2:])})
		case strings.HasPrefix(line, "+"):
			h.new = append(h.new, text)
		case strings.HasPrefix(line, "-"):
			h.old = append(h.old, text)
		case line == "" || line[0] == ' ':
			h.old = append(h.old, text)
			h.new = append(h.new, text)
		}
	}
	return hunks
}

// applyHunks returns the text as the hunks leave it. Codex matches more loosely
// than this, so what a hunk adds is put at the end if its place is not found.
func applyHunks(text string, body []string) string {
	var rest, done, atEnd []string
	if text != "" {
		rest = strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	}
	for _, h := range parseHunks(body) {
		if i := findLines(rest, []string{h.anchor}); h.anchor != "" && i >= 0 {
			done = append(done, rest[:i+1]...)
			rest = rest[i+1:]
		}
		i := findLines(rest, h.old)
		if i < 0 {
			atEnd = append(atEnd, slices.DeleteFunc(h.new,
				func(line string) bool { return slices.Contains(h.old, line) })...)
			continue
		}
		done = append(append(done, rest[:i]...), h.new...)
		rest = rest[i+len(h.old):]
	}
	return strings.Join(slices.Concat(done, rest, atEnd), "\n") + "\n"
}

// findLines returns where wanted first stands in lines, indentation and line ends aside, or -1.
func findLines(lines, wanted []string) int {
	alike := func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }
	for i := 0; len(wanted) > 0 && i+len(wanted) <= len(lines); i++ {
		if slices.EqualFunc(lines[i:i+len(wanted)], wanted, alike) {
			return i
		}
	}
	return -1
}
