package hygiene

import (
	"bufio"
	"context"
	"io"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/glob"
	"github.com/treemark/treemark/internal/policy/conventions"
)

// Contents gives the content of a tree's files.
type Contents interface {
	filetree.Reader
	filetree.Streamer
}

// A Survey is what is known of one tree's files. It is safe for concurrent use.
type Survey struct {
	contents Contents
	listing  *filetree.Listing
	tables   func(name string) checks.Table

	mu sync.Mutex
	// traits has an element for each of the listing's files, once table is loaded.
	traits []traits
	table  checks.Table

	// parsing lets one parser at a time hold a file in memory.
	parsing sync.Mutex
}

// NewSurvey returns the survey of a tree, which keeps what it learns in tables.
func NewSurvey(contents Contents, listing *filetree.Listing, tables func(name string) checks.Table) *Survey {
	return &Survey{contents: contents, listing: listing, tables: tables}
}

// surveys hands the checks of one run the same survey.
type surveys struct {
	mu     sync.Mutex
	tree   checks.Tree
	survey *Survey
}

func (s *surveys) of(tree checks.Tree) *Survey {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tree != tree {
		s.tree = tree
		s.survey = NewSurvey(tree, tree.Listing(), tree.Table)
	}
	return s.survey
}

// A judge says what is wrong with a file that has some traits, or returns "".
type judge func(checks.Settings, filetree.Entry, traits) (line int, problem string)

// inTraits makes a finder that judges each regular file by its traits.
func inTraits(judge judge) finder {
	return func(ctx context.Context, s *Survey, settings checks.Settings) ([]Finding, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if err := s.learn(ctx, settings.Files); err != nil {
			return nil, err
		}
		var findings []Finding
		for i, file := range s.listing.Files {
			if !s.traits[i].has(known) {
				continue
			}
			if line, problem := judge(settings, file, s.traits[i]); problem != "" {
				findings = append(findings, Finding{File: file, Line: line, Problem: problem})
			}
		}
		return findings, nil
	}
}

// inText is [inTraits] for text files alone.
func inText(judge judge) finder {
	return inTraits(func(settings checks.Settings, file filetree.Entry, t traits) (int, string) {
		if t.has(binary) {
			return 0, ""
		}
		line, problem := judge(settings, file, t)
		if problem == "" || hasBinaryName(file.Path) {
			return 0, ""
		}
		return line, problem
	})
}

// learn finds the traits of the regular files that a list selects.
func (s *Survey) learn(ctx context.Context, selection glob.List) error {
	files := s.listing.Files
	if s.table == nil {
		s.table = s.tables("file traits " + version)
		s.traits = make([]traits, len(files))
		for i, file := range files {
			if text, ok := s.table.Get(file.ID); ok && file.Mode.Regular() {
				s.traits[i] = decodeTraits(text)
			}
		}
	}
	var unread []int
	for i, file := range files {
		if !s.traits[i].has(known) && file.Mode.Regular() && conventions.Selects(selection, file.Path) {
			unread = append(unread, i)
		}
	}
	// Git spends most of the time inflating, so many files are shared among several processes.
	const fewFiles, maxProcesses = 1000, 4
	share := max(fewFiles, 1+len(unread)/min(runtime.GOMAXPROCS(0), maxProcesses))
	var group errgroup.Group
	for indexes := range slices.Chunk(unread, share) {
		group.Go(func() error { return s.read(ctx, indexes) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	s.remember(unread)
	return nil
}

// remember keeps the traits of the files at some indexes, unless reading
// those again is quicker than writing a large table.
func (s *Survey) remember(indexes []int) {
	var size int64
	for _, i := range indexes {
		size += s.traits[i].size
	}
	if len(indexes) <= len(s.traits)/200 && size <= 1<<20 {
		return
	}
	for _, i := range indexes {
		s.table.Set(s.listing.Files[i].ID, s.traits[i].encode())
	}
	s.table.Save()
}

// read fills in the traits of the listing's files at some indexes.
func (s *Survey) read(ctx context.Context, indexes []int) error {
	entries := make([]filetree.Entry, len(indexes))
	for n, i := range indexes {
		entries[n] = s.listing.Files[i]
	}
	buffer := bufio.NewReaderSize(nil, 64<<10)
	return s.contents.StreamFiles(ctx, entries, func(_ filetree.Entry, size int64, content io.Reader) error {
		buffer.Reset(content)
		found, err := readTraits(buffer, size)
		if err != nil {
			return err
		}
		s.traits[indexes[0]] = found
		indexes = indexes[1:]
		return nil
	})
}
