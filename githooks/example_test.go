package githooks_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/treemark/treemark/githooks"
	"github.com/treemark/treemark/internal/dev/gittest"
)

// Another hook manager, or a program of your own, can run a hook as the shims do.
func ExampleRun() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	_ = exec.Command("git", "init", dir).Run()
	_ = os.WriteFile(filepath.Join(dir, "treemark.toml"), []byte("[checks.never]\nrun = 'false'\n"), 0o666)
	_ = exec.Command("git", "-C", dir, "add", ".").Run()

	err := githooks.Run(context.Background(), githooks.Call{Dir: dir, Name: "pre-commit"})
	fmt.Println("refused:", err != nil)
	// Output: refused: true
}

func TestMain(m *testing.M) { gittest.Main(m) }
