//go:build mage

// Treemark verifies itself with the targets that it offers to others.
package main

import (
	"context"
	"os"
	"os/exec"

	//mage:import
	_ "github.com/treemark/treemark/magefiles/targets"
)

// TestGithooks makes real commits and pushes through the installed hooks, in scratch repositories.
func TestGithooks(ctx context.Context) error {
	return run(ctx, "go", "test", "-count=1", "-run", "TestScenarios/hooks", "./cmd/treemark")
}

func run(ctx context.Context, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
