package golang

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/module"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/golang/gosrc"
	"github.com/treemark/treemark/internal/sys"
)

// Two uses show only in a test's sources. Reading variables in bulk is no system call,
// and package os does not log it. Without a tracer, connections are not seen either.

// A source's signs are these words, and the local ports that it mentions.
const (
	signAllVariables = "variables"
	signSkips        = "skips"
)

// addUnseenUses adds to a usage what the sources of a package's tests, and of all that they import, may do unseen.
func (t *testPlan) addUnseenUses(ctx context.Context, x checks.Exec, unit *checks.Unit, used *checks.Usage) error {
	m := t.module[unit]
	root := m.graph[t.importPath(unit)]
	if root == nil {
		used.AllVariables = true
		return nil
	}
	if used.AllVariables && used.Traced {
		return nil
	}
	imports := importedBy(m.graph, append([]string{t.importPath(unit)}, root.TestImports()...))
	signs, err := t.signsIn(ctx, x, m, root, imports)
	if err != nil {
		return err
	}
	used.AllVariables = used.AllVariables || slices.Contains(signs, signAllVariables)
	connects := func(path string) bool { return path == "net" || path == "net/http" || path == "database/sql" }
	if !used.Traced && slices.ContainsFunc(imports, connects) {
		used.MayConnect = true
		if slices.Contains(signs, signSkips) {
			t.assumeDialled(signs, used)
		}
	}
	return nil
}

// importedBy lists some packages with all that they import, but not what the standard library does.
func importedBy(graph gosrc.Graph, paths []string) []string {
	seen := map[string]bool{}
	var all []string
	for len(paths) > 0 {
		path := paths[0]
		paths = paths[1:]
		if seen[path] {
			continue
		}
		seen[path] = true
		all = append(all, path)
		if p := graph[path]; p != nil && p.Dir+p.Version != "" {
			paths = append(paths, p.Imports...)
		}
	}
	return all
}

// assumeDialled is for tests that may skip when a server is down. It takes them to have
// dialled each local address in their sources and in the variables that they read.
func (t *testPlan) assumeDialled(signs []string, used *checks.Usage) {
	ports := slices.DeleteFunc(slices.Clone(signs), func(sign string) bool { return sign[0] > '9' })
	for _, name := range used.Variables {
		value := t.Tree.Getenv(name)
		ports = append(ports, localPorts([]byte(value))...)
		socket := strings.TrimPrefix(value, "unix://")
		if !filepath.IsAbs(socket) || strings.Contains(socket, string(os.PathListSeparator)) {
			continue
		}
		if info, err := os.Stat(socket); err != nil {
			used.Add(sys.RealPath(socket), checks.Probed|checks.Missing)
		} else if info.Mode().Type() == fs.ModeSocket {
			used.Add(sys.RealPath(socket), checks.Connected)
		}
	}
	slices.Sort(ports)
	for _, port := range slices.Compact(ports) {
		used.Addresses = append(used.Addresses, "127.0.0.1:"+port)
	}
}

// signsIn returns the signs of the packages, and of root's tests. It reads each source once, ever.
func (t *testPlan) signsIn(
	ctx context.Context, x checks.Exec, m *goModule, root *gosrc.Package, packages []string,
) (signs []string, err error) {
	known := t.Tree.Table("signs of unseen uses")
	defer known.Save()
	var unread []filetree.Entry
	for _, path := range packages {
		p := m.graph[path]
		switch {
		case p == nil, strings.HasPrefix(path, "golang.org/x/sys/"): // It only offers the calls.
		case p.Dir != "":
			if _, opaque := t.Tree.Listing().Nearest(p.Dir); opaque {
				signs = append(signs, signsOfDir(x.Path(p.Dir))...)
			}
			for _, file := range t.Tree.Listing().Children(p.Dir) {
				if !gosrc.IsGoFile(file) || p != root && strings.HasSuffix(file.Path, "_test.go") {
					continue
				}
				text, found := known.Get(file.ID)
				signs = append(signs, strings.Fields(text)...)
				if !found {
					unread = append(unread, file)
				}
			}
		case p.Version != "":
			signs = append(signs, signsOfDependency(ctx, x, m, known, path)...)
		}
	}
	err = t.Tree.ReadFiles(ctx, unread, func(file filetree.Entry, source []byte) error {
		found := signsOf(source)
		known.Set(file.ID, strings.Join(found, " "))
		signs = append(signs, found...)
		return nil
	})
	return signs, err
}

// signsOfDependency reads a package from outside the tree, in the module cache or where a replace line says.
func signsOfDependency(ctx context.Context, x checks.Exec, m *goModule, known checks.Table, path string) []string {
	version := m.graph[path].Version
	if text, found := known.Get(version + path); found {
		return strings.Fields(text)
	}
	versions := slices.DeleteFunc(strings.Fields(version), func(word string) bool { return !strings.Contains(word, "@") })
	modulePath, _, _ := strings.Cut(versions[0], "@")
	source, number, _ := strings.Cut(versions[len(versions)-1], "@")
	below := strings.TrimPrefix(path, modulePath)
	if number == "" && filepath.IsAbs(source) {
		return signsOfDir(filepath.Join(source, below))
	}
	if number == "" {
		return signsOfDir(filepath.Join(x.Path(m.Dir), source, below))
	}
	settings, err := m.suite.Env(ctx, x, m.Dir, m.env(x))
	if err != nil {
		return []string{signAllVariables}
	}
	source, _ = module.EscapePath(source)
	number, _ = module.EscapeVersion(number)
	signs := signsOfDir(filepath.Join(settings["GOMODCACHE"], source+"@"+number, below))
	known.Set(version+path, strings.Join(signs, " "))
	return signs
}

// signsOfDir has only the sign of variables, which it assumes of what it cannot read.
func signsOfDir(dir string) []string {
	entries, err := os.ReadDir(dir)
	mayRead := func(entry fs.DirEntry) bool {
		if !strings.HasSuffix(entry.Name(), ".go") || strings.HasSuffix(entry.Name(), "_test.go") {
			return false
		}
		source, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		return err != nil || readsAllVariables(source)
	}
	if err != nil || slices.ContainsFunc(entries, mayRead) {
		return []string{signAllVariables}
	}
	return nil
}

func signsOf(source []byte) []string {
	signs := localPorts(source)
	if readsAllVariables(source) {
		signs = append(signs, signAllVariables)
	}
	if bytes.Contains(source, []byte(".Skip")) {
		signs = append(signs, signSkips)
	}
	return signs
}

func readsAllVariables(source []byte) bool {
	has := func(text []byte, word string) bool { return bytes.Contains(text, []byte(word)) }
	if has(source, "syscall.Getenv") || has(source, "unix.Getenv") {
		return true
	}
	if !has(source, "Environ") {
		return false
	}
	for line := range bytes.Lines(source) {
		// Handing the variables to a subprocess counts only when one is started.
		isHarmless := has(line, ".Env = ") || bytes.HasPrefix(bytes.TrimSpace(line), []byte("//"))
		if !isHarmless && (has(line, "Environ()") || has(line, "os.Environ")) {
			return true
		}
	}
	return false
}

// localPorts finds the ports in addresses such as localhost:5432.
func localPorts(text []byte) (ports []string) {
	for _, host := range []string{"localhost:", "127.0.0.1:"} {
		for _, rest := range bytes.Split(text, []byte(host))[1:] {
			digits := rest[:len(rest)-len(bytes.TrimLeft(rest, "0123456789"))]
			if port, err := strconv.ParseUint(string(digits), 10, 16); err == nil && port != 0 {
				ports = append(ports, strconv.FormatUint(port, 10))
			}
		}
	}
	return ports
}
