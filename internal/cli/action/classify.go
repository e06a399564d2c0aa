package action

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/treemark/treemark/classify"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
)

// A Classify is `classify`.
type Classify struct {
	// Base defaults to the remote's default branch, and Head to the working tree.
	Base, Head string
	// Paths, if set, lists the paths to classify, one a line or with NUL after each.
	Paths   io.Reader
	NUL     bool
	Explain bool
	JSON    bool
}

// Run prints whether the change touches each class.
func (c Classify) Run(ctx context.Context, console Console) error {
	tree, err := Which{Commit: c.Head}.Resolve(ctx, console.Engine.ReadOnly())
	if err != nil {
		return err
	}
	defer tree.Close()
	var result classify.Result
	if c.Paths != nil {
		result, err = classifyInput(ctx, tree, c.Paths, c.NUL)
	} else {
		result, err = classifySince(ctx, tree, c.Base)
	}
	if err != nil {
		return err
	}
	if c.JSON {
		return PrintJSON(console.Stdout, result)
	}
	if result.Doubt != "" {
		fmt.Fprintf(console.Stderr, "treemark: every class counts as changed, since %s\n", result.Doubt)
	}
	cfg, err := tree.Config(ctx)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(console.Stdout)
	for _, name := range cfg.Classes.Names() {
		fmt.Fprintf(out, "%s=%t\n", name, result.Classes[name])
	}
	if c.Explain {
		for _, changed := range result.Paths {
			classes := strings.Join(changed.Classes, ", ")
			fmt.Fprintf(out, "%s: %s (%s)\n", plaintext.QuoteIfUnsafe(changed.Path), classes, changed.Reason)
		}
	}
	return out.Flush()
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
		text := strings.TrimPrefix(string(content), "\uFEFF")
		paths = strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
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
