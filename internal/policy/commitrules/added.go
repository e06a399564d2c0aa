package commitrules

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/config"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/policy/conventions"
	"github.com/treemark/treemark/internal/report/exit"
)

// AddedLines applies the rules with added_only to what a tree adds since its
// merge base with a revision. It prints the warnings to out. With no base there
// is no telling what is new, and it says so there.
func AddedLines(ctx context.Context, tree *engine.Tree, revision string, out io.Writer) error {
	cfg, err := tree.Config(ctx)
	if err != nil || !cfg.HasRules(config.AddedLines) {
		return err
	}
	base, err := tree.MergeBase(ctx, revision)
	if err != nil {
		return err
	}
	if base == "" {
		fmt.Fprintf(out, "treemark: %s has no base to compare with, so the rules for added lines were not applied\n",
			tree.Subject)
		return nil
	}
	found, err := addedSince(ctx, tree, conventions.Compile(cfg, config.AddedLines), base)
	if err != nil {
		return err
	}
	return refuseAdded(tree, found, out, "Correct that, then run:\n  git commit --all")
}

// StagedLines is [AddedLines] for the commit that is being made.
func StagedLines(ctx context.Context, tree *engine.Tree, out io.Writer) error {
	cfg, err := tree.Config(ctx)
	if err != nil || !cfg.HasRules(config.AddedLines) {
		return err
	}
	set := conventions.Compile(cfg, config.AddedLines)
	since := func(base string) ([]conventions.Violation, error) { return addedSince(ctx, tree, set, base) }
	found, err := newInCommit(ctx, tree.Repo, since)
	if err != nil {
		return err
	}
	return refuseAdded(tree, found, out, "Correct that and `git add` it, then run:\n  git commit")
}

func addedSince(
	ctx context.Context, tree *engine.Tree, set conventions.Set, base string,
) (found []conventions.Violation, err error) {
	edits, err := tree.Objects().Edits(ctx, base, tree.ID)
	if err != nil {
		return nil, err
	}
	edits = slices.DeleteFunc(edits, func(edit git.Edit) bool { return len(set.For(edit.After.Path)) == 0 })
	var versions []filetree.Entry
	for _, edit := range edits {
		if edit.Before.ID != "" {
			versions = append(versions, edit.Before)
		}
		versions = append(versions, edit.After)
	}
	var before []byte
	err = tree.Objects().ReadFiles(ctx, versions, func(entry filetree.Entry, content []byte) error {
		if edit := edits[0]; entry == edit.Before {
			before = bytes.Clone(content)
		} else {
			change := conventions.Edit{OldPath: edit.Before.Path, Path: entry.Path, Before: before, After: content}
			found = append(found, set.Added(change)...)
			edits = edits[1:]
			before = nil
		}
		return nil
	})
	return found, err
}

func refuseAdded(tree *engine.Tree, found []conventions.Violation, out io.Writer, remedy string) error {
	blocking := slices.DeleteFunc(slices.Clone(found), func(v conventions.Violation) bool { return !v.Blocks() })
	if warnings := slices.DeleteFunc(found, conventions.Violation.Blocks); len(warnings) > 0 {
		fmt.Fprintln(out, conventions.Listed(warnings, listLimit))
	}
	if len(blocking) == 0 {
		return nil
	}
	listed := strings.ReplaceAll("\n"+conventions.Listed(blocking, listLimit), "\n", "\n  ")
	return exit.Refusal(fmt.Sprintf("%s adds lines that break the rules:%s\n%s\n%s",
		tree.Subject, listed, conventions.HowToSuppress(blocking[0].Rule), remedy))
}
