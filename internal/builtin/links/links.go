// Package links finds the relative links and anchors in Markdown that would not
// resolve on GitHub. It reads a git tree, never the disk or the network.
package links

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/policy/conventions"
)

// A Broken is a link that leads nowhere.
type Broken struct {
	Line    int
	Problem string
}

func isMarkdown(entry filetree.Entry) bool {
	extension := path.Ext(entry.Path)
	return entry.Mode.Regular() && (strings.EqualFold(extension, ".md") || strings.EqualFold(extension, ".markdown"))
}

// Documents returns the Markdown files that a list selects.
func Documents(listing *filetree.Listing, files glob.List) (documents []filetree.Entry) {
	for _, entry := range listing.Files {
		if isMarkdown(entry) && conventions.Selects(files, entry.Path) {
			documents = append(documents, entry)
		}
	}
	return documents
}

// TableName names the table in which parsed documents are kept.
const TableName = "markdown"

// FindBroken returns the broken links of documents, by path. What it parses is
// kept in the table, so each content is read once.
func FindBroken(
	ctx context.Context, files filetree.Reader, listing *filetree.Listing, documents []filetree.Entry, parsed checks.Table,
) (map[string][]Broken, error) {
	t := &tree{files: files, listing: listing, parsed: parsed, outlines: map[string]outline{}}
	defer t.parsed.Save()
	if err := t.load(ctx, documents); err != nil {
		return nil, err
	}
	var err error
	if t.resolver, err = NewResolver(ctx, files, listing); err != nil {
		return nil, err
	}
	broken := map[string][]Broken{}
	for _, document := range documents {
		for _, l := range t.outlines[document.ID].Links {
			problem, err := t.follow(ctx, document, l.Target)
			if err != nil {
				return nil, err
			}
			if problem != "" {
				problem = fmt.Sprintf("broken link %.200q: %s", l.Target, problem)
				broken[document.Path] = append(broken[document.Path], Broken{l.Line, problem})
			}
		}
	}
	return broken, nil
}

type tree struct {
	files    filetree.Reader
	listing  *filetree.Listing
	parsed   checks.Table
	outlines map[string]outline // by object id
	resolver *Resolver
}

func (t *tree) load(ctx context.Context, documents []filetree.Entry) error {
	var unread []filetree.Entry
	for _, document := range documents {
		if _, loaded := t.outlines[document.ID]; loaded {
			continue
		}
		var known outline
		if text, ok := t.parsed.Get(document.ID); !ok || json.Unmarshal([]byte(text), &known) != nil {
			unread = append(unread, document)
		}
		t.outlines[document.ID] = known
	}
	encoded, err := filetree.MapFiles(ctx, t.files, unread, func(_ filetree.Entry, content []byte) []byte {
		text, _ := json.Marshal(parse(content))
		return text
	})
	for i := 0; i < len(unread) && err == nil; i++ {
		// By way of JSON, so that bytes that are not UTF-8 read the same next time.
		var fresh outline
		err = json.Unmarshal(encoded[i], &fresh)
		t.outlines[unread[i].ID] = fresh
		t.parsed.Set(unread[i].ID, string(encoded[i]))
	}
	return err
}

// follow says what is wrong with a link, or returns "".
func (t *tree) follow(ctx context.Context, from filetree.Entry, link string) (problem string, err error) {
	file, anchor, _ := strings.Cut(link, "#")
	file, query, _ := strings.Cut(file, "?")
	if strings.HasPrefix(file, "/../") {
		return "", nil // This is GitHub's way to name another branch or repository.
	}
	target := from
	if file != "" {
		dir := filetree.Dir(from.Path)
		if file[0] == '/' {
			dir = "."
		}
		file = path.Join(dir, decode(file))
		if isGitHubPage(file) {
			return "", nil
		}
		if target, problem = t.resolver.Find(file); problem != "" {
			return problem, nil
		}
	}
	anchor = normalAnchor(decode(anchor))
	if target.Mode == filetree.Directory {
		target = t.readme(target.Path)
	}
	// Only a rendered document has anchors that can be known. Source has #L10.
	if !isMarkdown(target) || slices.Contains([]string{"", "top", "readme"}, anchor) || strings.Contains(query, "plain=1") {
		return "", nil
	}
	if err := t.load(ctx, []filetree.Entry{target}); err != nil {
		return "", err
	}
	if _, found := slices.BinarySearch(t.outlines[target.ID].Anchors, anchor); !found {
		return fmt.Sprintf("%q has no heading or id with that anchor", target.Path), nil
	}
	return "", nil
}

// decode undoes %20 and the like. A stray % stands for itself.
func decode(part string) string {
	if decoded, err := url.PathUnescape(part); err == nil {
		return decoded
	}
	return part
}

// isGitHubPage recognises links such as ../../issues, which climb out of blob/BRANCH.
func isGitHubPage(file string) bool {
	rest, climbs := strings.CutPrefix(file, "../../")
	page, _, _ := strings.Cut(rest, "/")
	const pages = `actions archive blob branches commit commits compare contributors discussions fork graphs issues labels
		milestone milestones network packages projects pull pulls pulse raw releases security settings stargazers tags
		tree wiki workflows`
	return climbs && slices.Contains(strings.Fields(pages), page)
}

// readme returns the document that GitHub shows below a directory's files, if any.
func (t *tree) readme(dir string) filetree.Entry {
	for _, entry := range t.listing.Children(dir) {
		name := path.Base(entry.Path)
		if isMarkdown(entry) && strings.EqualFold(strings.TrimSuffix(name, path.Ext(name)), "readme") {
			return entry
		}
	}
	return filetree.Entry{}
}
