package commitrules

import (
	"bytes"

	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/policy/conventions"
)

// The ids by which a line can be excused.
const (
	secretRule   = "secret"
	conflictRule = "conflict-marker"
)

// A finding is an added line that must not be committed. It never holds the line's text.
type finding struct {
	conventions.Violation
	commit string // "" if it is only staged
}

// A scanner looks through a patch for secrets and conflict markers. It needs
// no configuration, so that it can start before that has been read.
type scanner struct {
	found    []finding
	previous git.PatchLine // its Text is kept only if it holds an excuse
	key      *openKey
	encoded  encodedKeys
}

// An openKey is a private key's header, and what has been seen since. A header
// alone is no secret: code that reads keys is full of them.
type openKey struct {
	header  git.PatchLine
	excused bool
	// bare means that the header is a line to itself, and that nothing has followed yet.
	bare bool
}

func (s *scanner) visit(line *git.PatchLine) {
	if line.Number != s.previous.Number+1 || line.Path != s.previous.Path || line.Commit != s.previous.Commit {
		s.endHunk()
	}
	text := bytes.TrimPrefix(line.Text, []byte("\uFEFF"))
	if bytes.IndexByte(text, 0) >= 0 {
		// This is how ASCII looks in UTF-16, which PowerShell writes.
		text = bytes.TrimLeft(bytes.ReplaceAll(text, []byte{0}, nil), "\xff\xfe")
	}
	text = bytes.TrimSuffix(text, []byte("\r"))
	s.followKey(line, text)
	if s.encoded.foundIn(text) && line.Added && !s.excused(secretRule, text) {
		s.report(line, secretRule, "a private key in base64")
	}
	if line.Added {
		if token := tokenIn(text); token != "" && !s.excused(secretRule, text) {
			s.report(line, secretRule, token)
		}
		if isConflictMarker(line.Text) && !s.excused(conflictRule, text) {
			s.report(line, conflictRule, "a conflict marker")
		}
	}
	s.previous = *line
	s.previous.Text = nil
	if holdsAny(text, conventions.SuppressionWord) {
		s.previous.Text = bytes.Clone(text)
	}
}

// isConflictMarker leaves out "=======", which underlines headings too.
func isConflictMarker(line []byte) bool {
	line = bytes.TrimPrefix(line, []byte("\uFEFF"))
	if len(line) < 8 || line[7] != ' ' {
		return false
	}
	marker := string(line[:7])
	return marker == "<<<<<<<" || marker == ">>>>>>>" || marker == "|||||||"
}

func (s *scanner) followKey(line *git.PatchLine, text []byte) {
	if rest, alone, found := afterKeyHeader(text); found {
		s.key = &openKey{header: *line, excused: s.excused(secretRule, text), bare: alone}
		text = rest
	}
	if s.key == nil {
		return
	}
	switch material, undecided := readKeyBody(text); {
	case material && (line.Added || s.key.header.Added):
		s.reportKey()
	case material:
		s.key.bare = false // The first line of a replaced key may be the same.
	case !undecided:
		s.key = nil
	}
}

func (s *scanner) reportKey() {
	if !s.key.excused {
		s.report(&s.key.header, secretRule, "a private key")
	}
	s.key = nil
}

// endHunk takes a header with nothing after it for a key, since nothing shows it to be an example.
func (s *scanner) endHunk() {
	if s.key != nil && s.key.bare && s.key.header.Added {
		s.reportKey()
	}
	s.key = nil
	s.previous = git.PatchLine{}
	s.encoded.reset()
}

func (s *scanner) excused(rule string, text []byte) bool {
	return conventions.Suppressed(rule, string(s.previous.Text), string(text))
}

func (s *scanner) report(line *git.PatchLine, rule, what string) {
	violation := conventions.Violation{Path: line.Path, Line: line.Number, Rule: rule, Level: config.Block, Message: what}
	s.found = append(s.found, finding{violation, line.Commit})
}

// scan returns the findings in the lines that read visits.
func scan(read func(visit func(*git.PatchLine)) error) ([]finding, error) {
	var s scanner
	err := read(s.visit)
	s.endHunk()
	return s.found, err
}
