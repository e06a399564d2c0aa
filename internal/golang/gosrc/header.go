package gosrc

import (
	"bytes"
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"strconv"
	"strings"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/marker"
)

// A Header is what can be known of a Go file without building it.
type Header struct {
	// Digest covers all of the file that `go list` and `go mod tidy` read. Most
	// edits leave it as it was, and then neither needs to run.
	Digest    string
	Generated bool
	// RawCalls means that it opens files or starts programs behind package os's back.
	RawCalls bool
	// NamesRace means that its build constraint may depend on the race detector.
	NamesRace bool
}

// ScanHeader reads a Go file's header.
func ScanHeader(source []byte) Header {
	file, err := parseImports(source)
	var h Header
	end := len(source)
	if err == nil {
		last := file.Name.End()
		if len(file.Decls) > 0 {
			last = file.Decls[len(file.Decls)-1].End()
		}
		end = min(end, int(last-file.FileStart))
		h.Generated = ast.IsGenerated(file)
		h.RawCalls = calls(file, source, givesRawCalls, rawReads+" "+rawProbes)
		for line := range strings.Lines(string(source[:file.Package-file.FileStart])) {
			h.NamesRace = h.NamesRace || strings.Contains(line, "build") && strings.Contains(line, "race")
		}
	}
	h.Digest = marker.Hash(string(source[:end]) + "\x00" + strings.Join(embedPatterns(source), "\x00"))
	return h
}

func parseImports(source []byte) (*ast.File, error) {
	return parser.ParseFile(token.NewFileSet(), "", source, parser.ImportsOnly|parser.ParseComments|parser.SkipObjectResolution)
}

// The system calls that get at a file's content, and those that only ask about it.
const (
	rawReads  = "Open( Openat( Openat2( SYS_OPEN Exec( ForkExec( StartProcess( Syscall(uintptr( Syscall6(uintptr("
	rawProbes = "Stat( Lstat( Fstatat( Statx( Access( Faccessat("
)

// calls reports whether a file names any of the listed functions of some packages, whatever it imports those as.
func calls(file *ast.File, source []byte, isSource func(importPath string) bool, list string) bool {
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		if !isSource(imported) {
			continue
		}
		name := path.Base(imported) + "."
		if spec.Name != nil {
			name = strings.TrimPrefix(spec.Name.Name+".", "..")
		}
		for call := range strings.FieldsSeq(list) {
			if bytes.Contains(source, []byte(name+call)) {
				return true
			}
		}
	}
	return false
}

func givesRawCalls(imported string) bool {
	return imported == "syscall" || imported == "golang.org/x/sys/unix"
}

func embedPatterns(source []byte) []string {
	if !bytes.Contains(source, []byte("//go:embed")) {
		return nil
	}
	var patterns []string
	for line := range strings.Lines(string(source)) {
		rest, ok := strings.CutPrefix(strings.TrimSpace(line), "//go:embed")
		for rest = strings.TrimSpace(rest); ok && rest != ""; rest = strings.TrimSpace(rest) {
			word := strings.Fields(rest)[0]
			pattern := word
			if quoted, err := strconv.QuotedPrefix(rest); err == nil {
				word = quoted
				pattern, _ = strconv.Unquote(quoted)
			}
			patterns = append(patterns, pattern)
			rest = rest[len(word):]
		}
	}
	return patterns
}

// Embeds returns the go:embed patterns that could cover any of the paths, by
// the directory that declares them.
func Embeds(ctx context.Context, repo filetree.Reader, listing *filetree.Listing, paths []string) (map[string][]string, error) {
	var files []filetree.Entry
	visited := map[string]bool{}
	for _, file := range paths {
		for dir := filetree.Dir(file); !visited[dir]; dir = filetree.Dir(dir) {
			visited[dir] = true
			for _, entry := range listing.Children(dir) {
				if IsGoFile(entry) {
					files = append(files, entry)
				}
			}
		}
	}
	embeds := map[string][]string{}
	err := repo.ReadFiles(ctx, files, func(file filetree.Entry, source []byte) error {
		dir := filetree.Dir(file.Path)
		embeds[dir] = append(embeds[dir], embedPatterns(source)...)
		return nil
	})
	return embeds, err
}

// IsGoFile reports whether an entry is a regular file of Go source.
func IsGoFile(entry filetree.Entry) bool {
	return strings.HasSuffix(entry.Path, ".go") && entry.Mode.Regular()
}

// Headers returns the header of each Go file, by blob id. It reads only the
// blobs that it has not met before.
func Headers(ctx context.Context, tree checks.Tree, files []filetree.Entry) (map[string]Header, error) {
	headers := make(map[string]Header, len(files))
	if len(files) == 0 {
		return headers, nil
	}
	known := tree.Table("go headers")
	var unknown []filetree.Entry
	for _, file := range files {
		if text, ok := known.Get(file.ID); ok {
			headers[file.ID] = decodeHeader(text)
		} else {
			unknown = append(unknown, file)
		}
	}
	err := tree.ReadFiles(ctx, unknown, func(file filetree.Entry, source []byte) error {
		h := ScanHeader(source)
		headers[file.ID] = h
		known.Set(file.ID, h.encode())
		return nil
	})
	known.Save()
	return headers, err
}

func (h Header) encode() string {
	text := h.Digest + " "
	if h.Generated {
		text += "g"
	}
	if h.RawCalls {
		text += "r"
	}
	if h.NamesRace {
		text += "c"
	}
	return text
}

func decodeHeader(text string) Header {
	digest, flags, _ := strings.Cut(text, " ")
	has := func(flag string) bool { return strings.Contains(flags, flag) }
	return Header{Digest: digest, Generated: has("g"), RawCalls: has("r"), NamesRace: has("c")}
}
