package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/treemark/treemark/filetree"
	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/plaintext"
	"github.com/treemark/treemark/internal/shell"
	"github.com/treemark/treemark/marker"
)

// farScript is all that the far shell sees. Such a shell often lacks the user's PATH.
const farScript = `PATH="$PATH:$HOME/go/bin:$HOME/.local/bin:/usr/local/bin"; exec treemark ` + ServeCommand

// transport returns the command that reaches the far side.
func transport(host string) ([]string, error) {
	name, isDocker := strings.CutPrefix(host, "docker:")
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-@:/[]"
	hasOption := strings.HasPrefix(name, "-") || strings.Contains(name, "@-") || strings.Contains(name, "/-")
	if name == "" || hasOption || strings.Trim(name, allowed) != "" {
		return nil, fmt.Errorf("%q is not a host: give --remote a name such as user@host or docker:NAME, "+
			"and put options in ~/.ssh/config", host)
	}
	if isDocker {
		return []string{"docker", "exec", "-i", name, "sh", "-c", farScript}, nil
	}
	return []string{"ssh", "-T", "-o", "ServerAliveInterval=15", "--", name, "sh -c '" + farScript + "'"}, nil
}

// On returns what has host answer a request on a tree, and records a marker
// here if it passed exactly that tree. With preview it only asks what would run.
func On(host string, preview bool) func(context.Context, *engine.Tree, engine.Request) (*engine.Outcome, error) {
	return func(ctx context.Context, tree *engine.Tree, req engine.Request) (*engine.Outcome, error) {
		return runOn(ctx, host, tree, req, preview)
	}
}

func runOn(ctx context.Context, host string, tree *engine.Tree, req engine.Request, preview bool) (*engine.Outcome, error) {
	start := time.Now()
	args, err := transport(host)
	if err != nil {
		return nil, err
	}
	if err := requireWhole(ctx, tree); err != nil {
		return nil, err
	}
	var stderr plaintext.Excerpt
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, fmt.Errorf("--remote needs %s: %w", args[0], err)
	}
	stop := context.AfterFunc(ctx, func() { _, _ = in.Close(), out.Close() })
	defer stop()
	answer, err := exchange(ctx, newConn(out, in), tree, req, preview)
	outcome := answer.Outcome
	_, _ = in.Close(), out.Close()
	ended := cmd.Wait()
	if errors.Is(err, errClosed) {
		err = whyClosed(ended, strings.TrimSpace(stderr.String()))
	}
	if err == nil {
		outcome.Remote.Host = host
		outcome.Subject = tree.Subject
		outcome.Seconds = time.Since(start).Seconds()
		outcome.Rerun = "treemark ci" + tree.RerunArgs + " --remote " + shell.Quote(host)
	}
	if err == nil && !preview {
		err = tree.RecordRemote(ctx, req, outcome, answer.Settings)
	}
	if err != nil {
		return nil, fmt.Errorf("nothing was verified on %s: %w", host, err)
	}
	return outcome, nil
}

func whyClosed(ended error, stderr string) error {
	exit, _ := errors.AsType[*exec.ExitError](ended)
	switch {
	case exit != nil && exit.ExitCode() == 127:
		return errors.New("treemark is not installed there: put it on the PATH there, or in ~/go/bin")
	case strings.Contains(stderr, "unknown command"):
		return errors.New("its treemark is incompatible with this one: install the same version on both")
	case stderr != "":
		lastLine := stderr[strings.LastIndexByte(stderr, '\n')+1:]
		return fmt.Errorf("the connection closed (%s): check it, then run again", plaintext.QuoteIfUnsafe(lastLine))
	default:
		return errors.New("the connection closed before the verdict: check it, then run again")
	}
}

// requireWhole refuses a tree whose checks need more than git's objects of it.
func requireWhole(ctx context.Context, tree *engine.Tree) error {
	cfg, err := tree.Config(ctx)
	if err != nil {
		return err
	}
	listing, err := tree.Listing(ctx)
	if err != nil {
		return err
	}
	refuse := func(what string) error {
		return fmt.Errorf("--remote sends only the tree, and the checks also need %s: run `treemark ci` here", what)
	}
	if len(cfg.Carry) > 0 {
		return refuse("the files under carry")
	}
	var attributes []filetree.Entry
	for _, entry := range listing.Files {
		if entry.Mode == filetree.Gitlink {
			return refuse("the submodule " + plaintext.QuoteIfUnsafe(entry.Path))
		}
		if path.Base(entry.Path) == ".gitattributes" {
			attributes = append(attributes, entry)
		}
	}
	return tree.Objects().ReadFiles(ctx, attributes, func(entry filetree.Entry, content []byte) error {
		for line := range strings.Lines(string(content)) {
			if !strings.HasPrefix(line, "#") && strings.Contains(line, "filter=") {
				return refuse("what the filter in " + plaintext.QuoteIfUnsafe(entry.Path) + " provides")
			}
		}
		return nil
	})
}

// exchange returns the last message, which has the outcome.
func exchange(ctx context.Context, c *conn, tree *engine.Tree, req engine.Request, preview bool) (message, error) {
	host, _ := os.Hostname()
	repository := marker.Hash(host + tree.Repo.CommonDir)
	_ = c.send(message{Version: version(), Repository: repository, IDLength: len(tree.ID)})
	hello, err := c.receive()
	if err != nil {
		return message{}, err
	}
	if hello.Version != version() {
		return message{}, fmt.Errorf("its treemark is incompatible with this one (%q there, %q here): "+
			"install the same version on both", hello.Version, version())
	}
	if err := sendTree(ctx, c, tree); err != nil {
		return message{}, err
	}
	dir, _ := filepath.Rel(tree.Repo.Root, tree.Dir)
	nonce := rand.Text()
	_ = c.send(message{Request: &req, Nonce: nonce, Preview: preview, Tree: tree.ID, Dir: filepath.ToSlash(dir)})
	for {
		m, err := c.receive()
		switch {
		case err != nil:
			return message{}, err
		case m.Outcome != nil && m.Outcome.Remote != nil:
			m.Settings.Nonce = nonce
			return m, nil
		case m.Planned != nil:
			req.Progress.Planned(m.Planned)
		case m.Started != "":
			req.Progress.Started(m.Started, m.Units)
		case m.Advanced != "":
			req.Progress.Advanced(m.Advanced)
		case m.Finished != nil:
			req.Progress.Finished(m.Finished)
		}
	}
}

// sendTree looks inside only the directories that the far side lacks.
func sendTree(ctx context.Context, c *conn, tree *engine.Tree) error {
	listing, err := tree.Listing(ctx)
	if err != nil {
		return err
	}
	root, _ := listing.Find(".")
	var missing []string
	offered := map[string]filetree.Entry{root.ID: root}
	for level := []string{root.ID}; len(level) > 0; {
		_ = c.send(message{Objects: level})
		answer, err := c.receive()
		if err != nil {
			return err
		}
		level = nil
		for _, id := range answer.Objects {
			entry, ok := offered[id]
			if !ok {
				return fmt.Errorf("it asked for %q, which is not in the tree", id)
			}
			missing = append(missing, id)
			for _, child := range listing.Children(entry.Path) {
				if _, known := offered[child.ID]; !known {
					offered[child.ID] = child
					level = append(level, child.ID)
				}
			}
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return tree.Objects().Stream(ctx, strings.NewReader(git.Terminate(missing, "\n")), func(pack io.Reader) error {
		_, err := io.Copy(c, pack)
		return err
	}, "pack-objects", "--quiet", "--stdout")
}
