package guard

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/shell"
)

const apiOptions = "method|X= field|F= raw-field|f= header|H= input= jq|q= template|t= preview|p= hostname= cache= help|h"

// A body holds a request's fields, each by the last part of its name.
type body struct {
	fields map[string]string
	// unknown means that there may be any other fields too.
	unknown bool
}

// may reports whether a field has, or could have, one of these values.
func (b body) may(name string, values ...string) bool {
	value, given := b.fields[name]
	return !given && b.unknown || !shell.Known(value) || slices.Contains(values, strings.ToUpper(value))
}

func (b body) has(name string) bool {
	_, given := b.fields[name]
	return given
}

func (b body) addJSON(name string, value gjson.Result) {
	if !value.IsObject() {
		b.fields[name] = value.String()
		return
	}
	for key, inner := range value.Map() {
		b.addJSON(key, inner)
	}
}

// file returns what gh would read from a file, or from standard input for "-".
func (g ghCall) file(name string) string {
	if name == "-" {
		return cmp.Or(g.command.Stdin, shell.Unknown)
	}
	info, err := os.Stat(g.command.Path(name))
	if g.changed&changesFiles != 0 || err != nil || !info.Mode().IsRegular() || info.Size() > shell.MaxBytes {
		return shell.Unknown
	}
	content, err := os.ReadFile(g.command.Path(name))
	if err != nil {
		return shell.Unknown
	}
	return strings.TrimPrefix(string(content), "\uFEFF")
}

func (g ghCall) bodyOf(o shell.Options) body {
	b := body{fields: map[string]string{}}
	for _, option := range []string{"raw-field", "field"} {
		for _, field := range o.Values(option) {
			name, value, _ := strings.Cut(field, "=")
			if file, ok := strings.CutPrefix(value, "@"); ok && option == "field" {
				value = g.file(file)
			}
			name = strings.TrimSuffix(strings.TrimSuffix(name, "[]"), "]")
			b.fields[name[strings.LastIndexByte(name, '[')+1:]] = value
		}
	}
	if o.Has("input") {
		text := g.file(o.Value("input"))
		// The bound on braces is also one on how deep the JSON nests.
		b.unknown = strings.Count(text, "{")+strings.Count(text, "[") > 1000 || !gjson.Valid(text)
		if !b.unknown {
			b.addJSON("", gjson.Parse(text))
		}
	}
	return b
}

func (g ghCall) api() {
	o := shell.Syntax{Options: apiOptions}.Parse(g.command.Args[1:])
	if o.Has("help") || len(o.Operands) < 2 {
		return
	}
	endpoint, query, _ := strings.Cut(o.Operands[1], "?")
	b := g.bodyOf(o)
	for parameter := range strings.SplitSeq(query, "&") {
		if name, value, ok := strings.Cut(parameter, "="); ok {
			b.fields[name] = value
		}
	}
	if path.Base(endpoint) == "graphql" {
		g.graphQL(b)
		return
	}
	method := "GET"
	if o.Has("field", "raw-field", "input") {
		method = "POST"
	}
	g.rest(strings.ToUpper(cmp.Or(o.Value("method"), method)), strings.Trim(endpoint, "/"), b)
}

func (g ghCall) rest(method, endpoint string, b body) {
	parts := strings.Split(endpoint, "/")
	// One variable often stands for "owner/name", so routes are told by how they end.
	is := func(wanted, route string) bool {
		tail := strings.Join(parts[max(len(parts)-1-strings.Count(route, "/"), 0):], "/")
		matched, _ := path.Match(route, tail)
		return matched && (method == wanted || !shell.Known(method))
	}
	switch {
	case is("POST", "pulls"):
		g.create(strings.EqualFold(b.fields["draft"], "true"), b.fields["head"])
		g.describe(b.fields["title"], false)
	case is("PATCH", "pulls/*"):
		if b.has("draft") && b.may("draft", "FALSE") {
			g.refuse(settings.GuardPRReady)
		}
		g.describe(b.fields["title"], false)
	case is("POST", "pulls/*/ready_for_review"):
		g.refuse(settings.GuardPRReady)
	case is("PUT", "pulls/*/merge"):
		g.merge()
	case is("POST", "pulls/*/reviews"), is("POST", "pulls/*/reviews/*/events"):
		if b.may("event", "APPROVE", "REQUEST_CHANGES") {
			g.refuse(settings.GuardPRReview)
		}
	case is("POST", "pulls/*/requested_reviewers"), is("POST", "issues/*/assignees"),
		is("PATCH", "issues/*") && (b.has("assignees") || b.has("assignee")):
		g.refuse(settings.GuardPRPeople)
	case is("DELETE", "repos/*/*"), is("DELETE", "repos/*"), is("DELETE", "releases/*"), is("DELETE", "releases/assets/*"),
		is("DELETE", "secrets/*"), is("PUT", "workflows/*/disable"):
		g.refuse(settings.GuardGitHubDelete)
	case is("DELETE", "*") && strings.Contains(endpoint, "/git/refs/heads/"):
		g.refuse(settings.GuardRemoteDelete)
	case is("PATCH", "*") && strings.Contains(endpoint, "/git/refs/") && b.may("force", "TRUE"):
		g.refuse(settings.GuardForcePush)
	}
}

func (g ghCall) graphQL(b body) {
	query, given := b.fields["query"]
	words := graphQLWords(query)
	if !given && b.unknown || len(words) == 0 && !shell.Known(query) {
		g.refuse(settings.GuardUnreadable)
	}
	if !slices.Contains(words, "mutation") {
		return
	}
	// argument returns the value of "name: value" or "name: $variable", or of the field of an input object.
	argument := func(name string) string {
		value := b.fields[name]
		for i := 1; i+1 < len(words); i++ {
			if variable, ok := strings.CutPrefix(words[i+1], "$"); words[i] == name && ok {
				value = b.fields[variable]
			} else if words[i] == name {
				value = words[i+1]
			}
		}
		return value
	}
	for _, word := range words {
		switch word {
		case "createPullRequest":
			g.create(argument("draft") == "true", "")
			g.describe(b.fields["title"], false)
		case "markPullRequestReadyForReview":
			g.refuse(settings.GuardPRReady)
		case "mergePullRequest", "enablePullRequestAutoMerge", "enqueuePullRequest":
			g.merge()
		case "addPullRequestReview", "submitPullRequestReview":
			if event := argument("event"); event == "APPROVE" || event == "REQUEST_CHANGES" || !shell.Known(event) {
				g.refuse(settings.GuardPRReview)
			}
		case "requestReviews", "requestReviewsByLogin", "addAssigneesToAssignable", "replaceActorsForAssignable", "assigneeIds":
			g.refuse(settings.GuardPRPeople)
		}
	}
}

// graphQLWords returns the names and $variables in a query, less its strings and comments.
// An unknown part counts as a word once there is another.
func graphQLWords(query string) (words []string) {
	isName := func(r rune) bool {
		return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) ||
			len(words) > 0 && string(r) == shell.Unknown
	}
	for query += " "; query != ""; {
		length := strings.IndexFunc(query, func(r rune) bool { return !isName(r) })
		switch {
		case length > 0:
			words, query = append(words, query[:length]), query[length:]
		case query[0] == '#':
			_, query, _ = strings.Cut(query, "\n")
		case strings.HasPrefix(query, `"""`):
			_, query, _ = strings.Cut(query[3:], `"""`)
		case query[0] == '"':
			end := 1
			for ; end < len(query) && query[end] != '"'; end++ {
				if query[end] == '\\' {
					end++
				}
			}
			query = query[min(end+1, len(query)):]
		default:
			query = query[1:]
		}
	}
	return words
}
