package checks_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/treemark/treemark"
	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/dev/gittest"
)

// noEmptyFiles refuses files with nothing in them. Each file is judged once for each content.
var noEmptyFiles = checks.Check{
	Name: "empty",
	Doc:  "No file is empty.",
	Unit: checks.FileUnit,
	Plan: func(_ context.Context, in *checks.Input) (*checks.Plan, error) {
		return &checks.Plan{
			Units:  checks.FileUnits(in.Tree, in.Tree.Listing().Files, in.Shared),
			Shared: in.Shared,
			Run:    findEmptyFiles,
		}, nil
	},
}

func findEmptyFiles(_ context.Context, x checks.Exec, units []*checks.Unit, report checks.Reporter) error {
	for _, unit := range units {
		info, err := os.Lstat(x.Path(unit.Name))
		if err != nil {
			return err
		}
		if info.Size() > 0 {
			checks.PassAll(report, unit)
		} else {
			report.Fail(checks.Failure{Units: []*checks.Unit{unit}, Output: unit.Name + " is empty"})
		}
	}
	return nil
}

func Example() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	_ = exec.Command("git", "init", dir).Run()
	_ = os.WriteFile(filepath.Join(dir, "blank.txt"), nil, 0o666)

	err := treemark.Verify(context.Background(), treemark.Options{Dir: dir, Checks: []checks.Check{noEmptyFiles}})
	if failure, ok := errors.AsType[*treemark.Failure](err); ok {
		fmt.Println("failed:", failure.Checks)
	}
	// Output: failed: [empty]
}

func TestMain(m *testing.M) { gittest.Main(m) }
