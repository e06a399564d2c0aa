package github

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/treemark/treemark/internal/engine"
)

// StopCommands keeps the runner from obeying anything written to log until
// resume is called. Indenting would not do: it obeys ##[command] anywhere.
func StopCommands(log io.Writer) (resume func()) {
	token := rand.Text()
	fmt.Fprintf(log, "::stop-commands::%s\n", token)
	return func() { fmt.Fprintf(log, "\n::%s::\n", token) }
}

// Append adds text to the runner's file that a variable names, if it is set.
func Append(variable, text string) error {
	if os.Getenv(variable) == "" {
		return nil
	}
	file, err := os.OpenFile(os.Getenv(variable), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("writing to %s: %w", variable, err)
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// maxAnnotations is how many errors GitHub shows for a step.
const maxAnnotations = 10

// Annotate puts each failure on its file and line. Every failed check gets an
// annotation before any gets a second.
func Annotate(log io.Writer, outcome *engine.Outcome) {
	var first, rest []string
	for _, check := range outcome.Checks {
		if check.Status != engine.Failed && check.Status != engine.Broken {
			continue
		}
		title := "title=" + escapeProperty(check.Name)
		var lines []string
		for _, failure := range check.Failures {
			for _, f := range failure.Findings {
				place := fmt.Sprintf("file=%s,line=%d,", escapeProperty(f.File), f.Line)
				if f.Column > 0 {
					place += fmt.Sprintf("col=%d,", f.Column)
				}
				lines = append(lines, "::error "+place+title+"::"+escapeData(f.Message))
			}
			if len(failure.Findings) == 0 {
				lines = append(lines, "::error "+title+"::"+escapeData(failure.Output))
			}
		}
		if lines == nil {
			lines = []string{"::error " + title + "::" + escapeData(check.Reason)}
		}
		first = append(first, lines[0])
		rest = append(rest, lines[1:]...)
	}
	all := slices.Concat(first, rest)
	for _, line := range all[:min(len(all), maxAnnotations)] {
		fmt.Fprintln(log, line)
	}
}

// AnnotateError shows a fault on the run's page.
func AnnotateError(log io.Writer, err error) {
	fmt.Fprintln(log, "::error title=treemark::"+escapeData(err.Error()))
}

func escapeData(text string) string {
	text = strings.ToValidUTF8(strings.TrimSpace(text[:min(len(text), 4000)]), "")
	return strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", "##[", "## [").Replace(text)
}

func escapeProperty(text string) string {
	return strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C").Replace(text)
}

// markdown keeps text literal in a summary.
func markdown(text string) string {
	return strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "|", `\|`,
		"<", "&lt;", "&", "&amp;", "\n", " ", "\r", " ").Replace(text)
}
