package commitrules

import (
	"bytes"
	"regexp"
	"slices"
	"sync"
)

// A tokenShape is a kind of credential that can be told by its looks.
type tokenShape struct {
	name string
	// clues are texts of which a token's line holds one. Few lines do, so a
	// commit seldom pays for compiling a pattern.
	clues []string
	// standsAlone means that its start is so common inside words and encoded
	// data that a token counts only where a word begins.
	standsAlone bool
	pattern     func() *regexp.Regexp
}

var tokenShapes = sync.OnceValue(func() []tokenShape {
	return []tokenShape{
		{"an AWS access key", []string{"AKIA", "ASIA"}, true, lazy(`A(KI|SI)A[A-Z0-9]{16}([^A-Za-z0-9]|$)`)},
		{"an AWS secret key", []string{
			"secret_access_key", "secret-access-key", "SECRET_ACCESS_KEY", "ecretAccessKey",
			"aws_secret_key", "AWS_SECRET_KEY",
		}, false,
			lazy(`(?i)(secret[_-]?access|aws_secret)[_-]?key[\\"'\]\s]*(:=|=>|[:=,>\s])` +
				`[\\"'\s]*[a-z0-9/+]{40}([^\w/+=(.]|$)`)},
		{"a GitHub token", []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"}, false,
			lazy(`g(h[pousr]_[A-Za-z0-9]{36,}|hs_[A-Za-z0-9]+_eyJ[\w.-]{36,}` +
				`|ithub_pat_[A-Za-z0-9]{20,}_[A-Za-z0-9]{40,}|ithub_pat_\w{82})`)},
		{"an Anthropic key", []string{"sk-ant-"}, false, lazy(`sk-ant-[a-z]+\d\d-[\w-]{32,}`)},
		{"an OpenAI key", []string{"sk-"}, true, lazy(`sk-((proj|svcacct|admin|None)-[\w-]{40,}|[A-Za-z0-9]{48,})`)},
		{"a Slack token", []string{"xox", "xapp-"}, false, lazy(`x(ox[abceoprs]|app)-\d+-[A-Za-z0-9-]{20,}`)},
		{"a Slack webhook", []string{"hooks.slack.com"}, false,
			lazy(`hooks\.slack\.com/(services|workflows|triggers)/[A-Z0-9/]{12,}/[A-Za-z0-9]{23,}`)},
	}
})

func lazy(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// shortestToken is the length of an AWS access key.
const shortestToken = 20

// tokenIn names the first kind of token that a line holds, or returns "".
func tokenIn(line []byte) string {
	if len(line) < shortestToken {
		return ""
	}
	for _, shape := range tokenShapes() {
		if !holdsAny(line, shape.clues...) {
			continue
		}
		for _, match := range shape.pattern().FindAllIndex(line, -1) {
			// The vendors' own documentation writes its examples in these ways.
			placeholder := holdsAny(line[match[0]:match[1]], "EXAMPLE", "xxxxxxxx", "XXXXXXXX")
			if !placeholder && (!shape.standsAlone || startsWord(line, match[0])) {
				return shape.name
			}
		}
	}
	return ""
}

func holdsAny(text []byte, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return bytes.Contains(text, []byte(part)) })
}

// startsWord also accepts a place after an escape, such as \n or %3D.
func startsWord(line []byte, at int) bool {
	if at == 0 || at >= 2 && line[at-2] == '\\' || at >= 3 && line[at-3] == '%' {
		return true
	}
	before := line[at-1]
	return (before < '0' || before > '9') && (before|0x20 < 'a' || before|0x20 > 'z')
}

var (
	keyHeader = lazy(`-{4,5} ?BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)? ?-{4,5}|^PuTTY-User-Key-File-\d:`)
	// keyPreamble is what may stand between a header and the key, in a file or in
	// a quoted string: punctuation, escaped line ends and fields such as Proc-Type.
	keyPreamble = lazy(`^(\\+[nrt]|&#1[03];|[A-Z][\w-]+: [^\\]*|[^A-Za-z0-9])*`)
	// keyMaterial lets a little code, such as append(", stand before a full line of the key.
	keyMaterial = lazy(`^([A-Za-z0-9+/]{32,}|[A-Za-z0-9+/=]{16,}[^\w(.]*$|[^"']{1,30}["'][A-Za-z0-9+/]{64,76}(\\|["']))`)
)

// afterKeyHeader returns what follows the header of a private key on a line,
// and whether the header is all that the line holds.
func afterKeyHeader(line []byte) (rest []byte, alone, found bool) {
	if !holdsAny(line, "PRIVATE KEY", "PuTTY-User-Key") {
		return nil, false, false
	}
	matches := keyHeader().FindAllIndex(line, -1)
	for _, match := range matches {
		if rest = line[match[1]:]; match[0] == 0 && line[0] == 'P' {
			return nil, true, true
		}
		if material, _ := readKeyBody(rest); material {
			break
		}
	}
	return rest, len(matches) == 1 && matches[0][1]-matches[0][0] == len(bytes.TrimSpace(line)), matches != nil
}

// readKeyBody says whether text that follows a key's header is the key, or else
// whether the key could still come on a later line.
func readKeyBody(text []byte) (material, undecided bool) {
	body := text[len(keyPreamble().Find(text)):]
	material = keyMaterial().Match(body) && !holdsAny(body, "xxxxxxxx", "XXXXXXXX")
	return material, len(body) == 0 && !holdsAny(text, "...", "…")
}
