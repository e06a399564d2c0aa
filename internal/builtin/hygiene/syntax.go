package hygiene

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/policy/conventions"
)

// These keep a parser's memory in bounds. A file past them fails, since it was not checked.
const (
	maxParsedBytes = 16 << 20
	maxParsedItems = 250_000
	tooLarge       = "the file is too large to be parsed: leave it out of the check's files"
)

// A format is a syntax that files are held to.
type format struct {
	// id tells its verdicts from those of other formats and settings.
	id string
	// endings lists its extensions, and the whole names that are known to have it.
	endings string
	parse   func(text string) (line int, problem string)
}

func findBadYAML(ctx context.Context, s *Survey, settings checks.Settings) ([]Finding, error) {
	loader := yamlLoader{multipleDocuments: settings.MultipleDocuments, syntaxOnly: settings.SyntaxOnly}
	return s.findUnparsable(ctx, settings.Files, format{
		id: fmt.Sprint("yaml ", loader), endings: ".yaml .yml .yamllint .clang-format .clang-tidy", parse: loader.parse,
	})
}

func findBadJSON(ctx context.Context, s *Survey, settings checks.Settings) ([]Finding, error) {
	return s.findUnparsable(ctx, settings.Files, format{
		id: "json", parse: parseJSON,
		endings: ".json .jsonld .geojson .ipynb .webmanifest .avsc .babelrc .jshintrc Pipfile.lock composer.lock",
	})
}

func findBadTOML(ctx context.Context, s *Survey, settings checks.Settings) ([]Finding, error) {
	return s.findUnparsable(ctx, settings.Files, format{
		id: "toml", endings: ".toml Cargo.lock Gopkg.lock Pipfile poetry.lock uv.lock", parse: parseTOML,
	})
}

func (f format) filesIn(listing *filetree.Listing, selection glob.List) (files []filetree.Entry) {
	endings := strings.Fields(f.endings)
	for _, file := range listing.Files {
		if hasEnding(file.Path, endings) && file.Mode.Regular() && conventions.Selects(selection, file.Path) {
			files = append(files, file)
		}
	}
	return files
}

func hasEnding(file string, endings []string) bool {
	for _, ending := range endings {
		at := len(file) - len(ending)
		if at < 0 || file[len(file)-1]|' ' != ending[len(ending)-1] { // This spares most files the rest.
			continue
		}
		if ending[0] == '.' && strings.EqualFold(file[at:], ending) || path.Base(file) == ending {
			return true
		}
	}
	return false
}

func (s *Survey) findUnparsable(ctx context.Context, selection glob.List, f format) ([]Finding, error) {
	files := f.filesIn(s.listing, selection)
	if len(files) == 0 {
		return nil, nil
	}
	// A verdict is a line and a problem, which is empty for a sound file.
	verdicts := s.tables(f.id + " verdicts " + version)
	defer verdicts.Save()
	unread := slices.DeleteFunc(slices.Clone(files), func(file filetree.Entry) bool {
		_, judged := verdicts.Get(file.ID)
		return judged
	})
	err := s.contents.StreamFiles(ctx, unread, func(file filetree.Entry, size int64, content io.Reader) error {
		s.parsing.Lock()
		defer s.parsing.Unlock()
		start := make([]byte, min(size, maxParsedBytes+1))
		if _, err := io.ReadFull(content, start); err != nil {
			return err
		}
		line, problem := f.judge(start)
		verdicts.Set(file.ID, fmt.Sprintf("%d %s", line, plaintext.QuoteIfUnsafe(fmt.Sprintf("%.300s", problem))))
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	var findings []Finding
	for _, file := range files {
		verdict, _ := verdicts.Get(file.ID)
		number, problem, _ := strings.Cut(verdict, " ")
		if problem != "" {
			line, _ := strconv.Atoi(number)
			findings = append(findings, Finding{File: file, Line: line, Problem: problem})
		}
	}
	return findings, nil
}

func (f format) judge(content []byte) (line int, problem string) {
	if bytes.HasPrefix(content, []byte(lfsStart)) || bytes.HasPrefix(content, []byte(gitCryptStart)) {
		return 0, "" // Git does not hold its text.
	}
	if len(content) > maxParsedBytes {
		return 0, tooLarge
	}
	text := plaintext.Decode(content)
	if !utf8.ValidString(text) {
		for textLine := range strings.Lines(text) {
			line++
			if !utf8.ValidString(textLine) {
				return line, "the line is not UTF-8"
			}
		}
	}
	return f.parse(text)
}

// hasTooManyItems estimates whether a parser would build too large a tree of a text.
func hasTooManyItems(text string) bool {
	items := 0
	for _, mark := range []string{"\n", ",", "[", "{", "- "} {
		items += strings.Count(text, mark)
	}
	return items > maxParsedItems
}
