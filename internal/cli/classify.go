package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/shell"
)

func classifyCommand() *cobra.Command {
	var (
		base                             string
		head                             treeFlags
		stdin, nul, explainPaths, asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "classify",
		Short: "Say whether a change is code, docs, or in one of your classes",
		Long:  "Prints NAME=true or NAME=false for each class. The base defaults to the remote's default branch.",
		Example: `  treemark classify --base origin/main
  git diff --name-only --no-renames -z HEAD~3 | treemark classify --stdin -z --explain`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringVar(&base, "base", "", "classify the change since the merge base with `REV`")
	flags.StringVar(&head.commit, "head", "", "the change ends at `REV` (default: the working tree)")
	flags.BoolVar(&stdin, "stdin", false, "read the paths, from the root, one a line")
	flags.BoolVarP(&nul, "null", "z", false, "with --stdin, paths end in NUL")
	flags.BoolVar(&explainPaths, "explain", false, "give each path's classes and the reason")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("base", "stdin")

	cmd.RunE = withEngine(func(cmd *cobra.Command, e *engine.Engine, _ []string) error {
		if nul && !stdin {
			return errors.New("-z is for --stdin: add that, or drop -z")
		}
		ctx := cmd.Context()
		e.Store.ReadOnly = true
		tree, err := head.resolve(ctx, e)
		if err != nil {
			return err
		}
		defer tree.Close()
		var result classify.Result
		if stdin {
			result, err = classifyInput(ctx, tree, cmd.InOrStdin(), nul)
		} else {
			result, err = classifySince(ctx, tree, base)
		}
		if err != nil {
			return err
		}
		if asJSON {
			return printJSON(cmd.OutOrStdout(), result)
		}
		if result.Doubt != "" {
			fmt.Fprintf(cmd.ErrOrStderr(), "treemark: every class counts as changed, since %s\n", result.Doubt)
		}
		cfg, err := tree.Config(ctx)
		if err != nil {
			return err
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		for _, name := range cfg.Classes.Names() {
			fmt.Fprintf(out, "%s=%t\n", name, result.Classes[name])
		}
		for _, changed := range result.Paths {
			if explainPaths {
				fmt.Fprintf(out, "%s: %s (%s)\n", shell.Plain(changed.Path), strings.Join(changed.Classes, ", "), changed.Reason)
			}
		}
		return out.Flush()
	})
	return cmd
}

func classifySince(ctx context.Context, tree *engine.Tree, base string) (_ classify.Result, err error) {
	if base == "" {
		base, err = tree.Repo.DefaultBranch(ctx, "")
	} else {
		_, err = tree.Repo.Commit(ctx, base)
	}
	if err != nil {
		return classify.Result{}, err
	}
	return tree.ChangeSince(ctx, base)
}

func classifyInput(ctx context.Context, tree *engine.Tree, input io.Reader, nul bool) (classify.Result, error) {
	content, err := io.ReadAll(input)
	if err != nil {
		return classify.Result{}, err
	}
	paths := git.SplitNUL(string(content))
	if !nul {
		if len(paths) > 1 {
			return classify.Result{}, errors.New("the input holds NUL bytes: add -z, or save the list as UTF-8")
		}
		paths = strings.FieldsFunc(strings.TrimPrefix(string(content), "\uFEFF"), func(r rune) bool { return r == '\n' || r == '\r' })
	}
	var changes []git.Change
	for _, name := range paths {
		// Without -z, git quotes a name that is not plain ASCII.
		if unquoted, err := strconv.Unquote(name); err == nil && !nul && name[0] == '"' {
			name = unquoted
		}
		if name != "" {
			changes = append(changes, git.Change{Path: strings.TrimLeft(path.Clean(name), "/"), Status: 'M'})
		}
	}
	return tree.Classify(ctx, changes)
}
