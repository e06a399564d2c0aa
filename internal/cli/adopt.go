package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/afero"
	"github.com/spf13/cobra"

	"github.com/treemark/treemark"
	"github.com/treemark/treemark/internal/cli/action"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/report/exit"
	"github.com/treemark/treemark/internal/setup/adopt"
	"github.com/treemark/treemark/internal/setup/doctor"
	"github.com/treemark/treemark/internal/setup/scaffold"
	"github.com/treemark/treemark/internal/shell"
)

func (a *app) initCommand() *cobra.Command {
	var (
		options adopt.Options
		dryRun  bool
	)
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write treemark.toml from what the repository uses, and install the hooks",
		Long: "Imports the hooks of lefthook, pre-commit, husky and lint-staged.\n" +
			"It never overwrites your edits and never commits, so it is safe to run again.",
		Example: "  treemark init\n  treemark init --mage --github --dry-run",
		Args:    cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.BoolVar(&options.Mage, "mage", false, "add the Mage targets")
	flags.BoolVar(&options.GitHub, "github", false, "add the GitHub Actions workflow")
	layerSteps := func() ([]adopt.Step, error) { return nil, nil }
	if a.layer.Init != nil {
		layerSteps = a.layer.Init(cmd)
	}
	flags.BoolVar(&dryRun, "dry-run", false, "show the diff, and write nothing")
	cmd.RunE = a.withEngine(func(cmd *cobra.Command, e *engine.Engine, _ []string) error {
		var err error
		if options.More, err = layerSteps(); err != nil {
			return err
		}
		e = e.ReadOnly()
		editor := scaffold.NewEditor(afero.NewOsFs(), e.Repo.Root, dryRun)
		err = adopt.Init(cmd.Context(), e, editor, options)
		out := cmd.OutOrStdout()
		printChanges(out, e, editor)
		action.PrintNotes(out, editor.Notes)
		switch {
		case err != nil:
		case dryRun && len(editor.Changes)+len(editor.Notes) > 0:
			fmt.Fprintln(out, "Nothing was written. To apply this, run it again without --dry-run.")
		case len(editor.Changes) == 0:
			fmt.Fprintln(out, "Nothing changed.")
		default:
			if files := toCommit(cmd.Context(), e, editor); len(files) > 0 {
				fmt.Fprintf(out, "Look it over, then run: git add %s && git commit\n", strings.Join(files, " "))
			}
		}
		return err
	})
	return cmd
}

// byFile makes one change of the several that steps made to a file.
func byFile(changes []scaffold.Change) (merged []scaffold.Change) {
	for _, change := range changes {
		if i := slices.IndexFunc(merged, func(c scaffold.Change) bool { return c.Path == change.Path }); i >= 0 {
			merged[i].After = change.After
		} else {
			merged = append(merged, change)
		}
	}
	return merged
}

func printChanges(out io.Writer, e *engine.Engine, editor *scaffold.Editor) {
	for _, change := range byFile(editor.Changes) {
		fromRoot, _ := filepath.Rel(e.Repo.Root, change.Path)
		switch name := filepath.ToSlash(fromRoot); {
		case editor.DryRun && change.Before == "":
			fmt.Fprint(out, udiff.Unified("/dev/null", "b/"+name, "", change.After))
		case editor.DryRun:
			fmt.Fprint(out, udiff.Unified("a/"+name, "b/"+name, change.Before, change.After))
		case change.Before == "":
			fmt.Fprintln(out, "created ", e.FromUser(fromRoot))
		default:
			fmt.Fprintln(out, "updated ", e.FromUser(fromRoot))
		}
	}
}

// toCommit returns the changed files that git would add, as words for a command.
func toCommit(ctx context.Context, e *engine.Engine, editor *scaffold.Editor) (words []string) {
	var files []string
	for _, change := range byFile(editor.Changes) {
		file, _ := filepath.Rel(e.Repo.Root, change.Path)
		if filepath.IsLocal(file) && !strings.HasPrefix(change.Path, e.Repo.CommonDir+string(filepath.Separator)) {
			files = append(files, filepath.ToSlash(file))
		}
	}
	ignored, _ := e.Repo.Ignored(ctx, files) // such as the hooks under Husky's directory
	for _, file := range files {
		if !slices.Contains(ignored, file) {
			words = append(words, shell.Quote(e.FromUser(file)))
		}
	}
	return words
}

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		Short:   "Say which hooks git will run, what is missing, and how to fix it",
		Long:    "Changes nothing. Exits with 1 if it finds a problem.",
		Example: "  treemark doctor",
		Args:    cobra.NoArgs,
		RunE: a.withEngine(func(cmd *cobra.Command, e *engine.Engine, _ []string) error {
			e = e.ReadOnly()
			out, problems := cmd.OutOrStdout(), 0
			for _, finding := range doctor.Examine(cmd.Context(), e, a.layer.Doctor) {
				if finding.Fix == "" {
					fmt.Fprintf(out, "ok       %-16s  %s\n", finding.Topic, finding.Text)
					continue
				}
				problems++
				fmt.Fprintf(out, "problem  %-16s  %s\n%27sfix: %s\n", finding.Topic, finding.Text, "", finding.Fix)
			}
			if problems > 0 {
				fmt.Fprintf(out, "Found %s.\n", plaintext.Count(problems, "problem"))
				return exit.Code(exit.Failed)
			}
			fmt.Fprintln(out, "No problems.")
			return nil
		}),
	}
}

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of treemark.toml, for an editor",
		Example: "  treemark schema >treemark.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), treemark.Schema)
			return err
		},
	}
}
