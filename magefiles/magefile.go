//go:build mage

// Treemark verifies itself with the targets that it offers to others.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"

	//mage:import
	_ "github.com/treemark/treemark/magefiles/targets"
)

// TestGithooks makes real commits and pushes through the installed hooks, in scratch repositories.
func TestGithooks(ctx context.Context) error {
	return run(ctx, "go", "test", "-count=1", "-run", "TestScenarios/hooks", "./cmd/treemark")
}

// TestWorkflow runs the whole GitHub workflow under act, which must be on PATH.
func TestWorkflow(ctx context.Context) error {
	if _, err := exec.LookPath("act"); err != nil {
		return fmt.Errorf("install act first: %w", err)
	}
	return run(ctx, "go", "test", "-count=1", "-run", "TestScenarios/workflow", "./cmd/treemark")
}

// Bench times Treemark beside its peers, which it installs with npm. Give
// -only=hooks,results for some of the groups, and -repo=DIR with
// -leaves=A.go,B.go,C.go to measure a repository of your own.
func Bench(ctx context.Context, only, repo, leaves *string) error {
	args := []string{"run", "./internal/dev/bench"}
	for flag, value := range map[string]*string{"-only": only, "-repo": repo, "-leaves": leaves} {
		if value != nil {
			args = append(args, flag, *value)
		}
	}
	return run(ctx, "go", args...)
}

func run(ctx context.Context, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}
