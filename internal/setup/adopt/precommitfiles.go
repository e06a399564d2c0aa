package adopt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/treemark/treemark/glob"
)

// fileGlobs returns globs for the files that a hook's patterns and types select.
func (hook preCommitHook) fileGlobs() (glob.List, error) {
	file := hook.file
	if hook.Files != "" && file.Files != "" {
		return nil, errors.New("both it and the whole file have a files pattern")
	}
	globs, err := globsFor(cmp.Or(hook.Files, file.Files))
	if err != nil {
		return nil, err
	}
	alternatives := [][]string{hook.TypesOr}
	for _, name := range hook.Types {
		alternatives = append(alternatives, []string{name})
	}
	for _, types := range alternatives {
		endings, err := endingsOf(types)
		if err != nil {
			return nil, err
		}
		if globs, err = withEndings(globs, endings); err != nil {
			return nil, err
		}
	}
	excluded, err := excludedBy(hook.Exclude, file.Exclude)
	if err != nil {
		return nil, err
	}
	endings, err := endingsOf(hook.ExcludeTypes)
	if endings != "" {
		excluded = append(excluded, "**/*"+endings)
	}
	if err != nil {
		return nil, err
	}
	return append(globs, excluding(excluded)...), nil
}

// excludedBy returns globs for the files that some exclude patterns match.
func excludedBy(expressions ...string) (excluded []string, err error) {
	for _, expression := range expressions {
		if expression == "" || expression == "^$" {
			continue
		}
		more, err := globsFor(expression)
		if err != nil {
			return nil, err
		}
		excluded = append(excluded, more...)
	}
	slices.Sort(excluded)
	return slices.Compact(excluded), nil
}

// endingsOf returns the glob for how the names of files of these types end, or "" for any file.
func endingsOf(types []string) (string, error) {
	extensions := map[string]string{
		"python": "py", "javascript": "js,mjs,cjs", "shell": "sh,bash,bats,zsh", "bash": "bash,bats",
		"markdown": "md,markdown", "yaml": "yaml,yml", "rust": "rs", "ruby": "rb,rake,gemspec", "c": "c,h",
		"c++": "cc,cpp,cxx,h,hh,hpp,hxx", "terraform": "tf,tfvars", "kotlin": "kt,kts", "scala": "scala,sbt,sc",
		"c#": "cs,csx", "jupyter": "ipynb", "html": "html,htm",
	}
	const ownExtension = "css dart go graphql java json jsx lua nix php proto pyi rst scss sql svelte svg swift toml " +
		"ts tsx vue xml"
	for same := range strings.FieldsSeq(ownExtension) {
		extensions[same] = same
	}
	var all []string
	for _, name := range types {
		if name == "file" {
			return "", nil
		}
		if extensions[name] == "" {
			return "", fmt.Errorf("the type %q cannot be told by a file's name", name)
		}
		all = append(all, extensions[name])
	}
	switch list := strings.Join(all, ","); {
	case list == "":
		return "", nil
	case strings.Contains(list, ","):
		return ".{" + list + "}", nil
	default:
		return "." + list, nil
	}
}

// withEndings narrows globs to the files whose names end in a certain way.
func withEndings(globs []string, endings string) (narrowed []string, err error) {
	for _, pattern := range globs {
		switch {
		case endings == "":
		case strings.HasSuffix(pattern, "**"):
			pattern += "/*" + endings
		case !strings.HasSuffix(pattern, "*"):
			if !glob.Exactly("**/*"+endings, pattern) {
				return nil, errors.New("its files and types do not make one glob")
			}
		default:
			// The name may end where the star stands. A "?" is nearly always a dot that was not escaped.
			stem := strings.TrimSuffix(pattern, "*")
			if glob.Exactly("**/*"+endings, strings.ReplaceAll(stem, "?", ".")) {
				narrowed = append(narrowed, stem)
			}
			pattern += endings
		}
		narrowed = append(narrowed, pattern)
	}
	return narrowed, nil
}
