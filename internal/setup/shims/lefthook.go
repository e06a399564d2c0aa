package shims

import (
	"bytes"
	"os"
	"path/filepath"

	"github.com/treemark/treemark/internal/setup/scaffold"
)

// When its configuration changes, lefthook moves each hook to NAME.old and
// writes its own, which would end all verifying without a word. It does not
// where that name is taken.
const (
	fenceSuffix = ".old"
	fenceText   = "# Written by `treemark install` " + scaffold.Seal + ". It keeps lefthook from replacing the hook beside it.\n"
)

// fenceLefthook takes those names, if one of the hooks in dir is lefthook's.
func fenceLefthook(editor *scaffold.Editor, dir string) error {
	entries, _ := os.ReadDir(dir)
	found := false
	for _, entry := range entries {
		text, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		found = found || bytes.Contains(text, []byte("LEFTHOOK"))
	}
	if !found {
		return nil
	}
	for _, name := range Names() {
		if _, err := editor.Manage(filepath.Join(dir, name+fenceSuffix), fenceText, 0o644); err != nil {
			return err
		}
	}
	return nil
}
