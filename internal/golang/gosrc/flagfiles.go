package gosrc

import (
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// MayRead reports whether [Layout.Read] could be asked for a file of the tree.
func (l Layout) MayRead(file string) bool {
	if ext := path.Ext(file); ext == ".mod" || ext == ".work" || file == l.GOWORK {
		return true
	}
	return slices.ContainsFunc(l.flagValues("overlay"), func(overlay string) bool {
		return path.Base(file) == filepath.Base(overlay)
	})
}

// flagFiles lists the files that flags have go read when it runs in dir.
func (l Layout) flagFiles(dir string) (files []string) {
	add := func(file string) {
		if file != "" {
			files = append(files, fromDir(dir, file))
		}
	}
	for _, file := range l.flagValues("modfile") {
		add(file)
		add(strings.TrimSuffix(file, ".mod") + ".sum")
	}
	for _, file := range l.flagValues("overlay") {
		add(file)
		var overlay struct{ Replace map[string]string }
		_ = json.Unmarshal(l.Read(fromDir(dir, file)), &overlay) // Go refuses one that does not parse.
		for _, replacement := range slices.Sorted(maps.Values(overlay.Replace)) {
			add(replacement)
		}
	}
	for _, command := range l.flagValues("pgo", "toolexec", "vettool") {
		for file := range strings.FieldsSeq(command) {
			add(file)
		}
	}
	return files
}

// flagValues returns what the named flags are set to, in any spelling.
func (l Layout) flagValues(names ...string) (values []string) {
	for i, flag := range l.Flags {
		flag = strings.Trim(flag, `"'`)
		if !strings.HasPrefix(flag, "-") {
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(flag, "-"), "=")
		if !hasValue && i+1 < len(l.Flags) {
			value = l.Flags[i+1]
		}
		if slices.Contains(names, name) {
			values = append(values, value)
		}
	}
	return values
}

// fromDir returns the path from the root of a file that was named in dir, unless it is absolute.
func fromDir(dir, file string) string {
	if filepath.IsAbs(file) {
		return filepath.Clean(file)
	}
	return path.Join(dir, filepath.ToSlash(file))
}
