package remote

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/treemark/treemark/internal/engine"
	"github.com/treemark/treemark/internal/git"
	"github.com/treemark/treemark/internal/machine"
	"github.com/treemark/treemark/internal/sys"
	"github.com/treemark/treemark/marker"
)

const (
	// idleFor is how long the copy of a repository that nobody sends to is kept.
	idleFor = 30 * 24 * time.Hour
	// maxPackFiles bounds a copy, to which each run adds a pack. Past it, the
	// objects are dropped and the tree is sent afresh.
	maxPackFiles = 600
)

// Serve is the far side of one exchange. A fault is told to the near side.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	c := newConn(in, out)
	if err := serve(ctx, c); err != nil {
		return c.send(message{Error: err.Error()})
	}
	return nil
}

func serve(ctx context.Context, c *conn) error {
	hello, err := c.receive()
	if err != nil {
		return err
	}
	if err := c.send(message{Version: version()}); err != nil || hello.Version != version() {
		return err
	}
	e, err := openCopy(ctx, hello)
	if err != nil {
		return err
	}
	request, err := receiveTree(ctx, c, e.Repo)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = c.receive() // Nothing more is sent, so this returns when the connection drops.
		cancel()
	}()
	outcome, err := run(ctx, c, e, request)
	if _, gitFailed := errors.AsType[*git.Error](err); gitFailed {
		_ = os.RemoveAll(filepath.Join(e.Repo.ObjectDir(), "pack")) // The next run sends everything.
	}
	if err != nil {
		return err
	}
	settings := e.TreeOf(git.Commit{Tree: request.Tree}).SettingsOf(ctx, outcome, request.Nonce)
	return c.send(message{Outcome: outcome, Settings: settings})
}

// openCopy opens this machine's copy of the sender's repository. It holds the
// objects and the results, and its working tree stays empty.
func openCopy(ctx context.Context, hello message) (*engine.Engine, error) {
	sys.PruneCache("remotes", idleFor)
	copies, err := sys.CacheDir("remotes")
	if err != nil {
		return nil, err
	}
	root := filepath.Join(copies, marker.Hash(hello.Repository))
	repo := git.At(root, filepath.Join(root, ".git"), nil)
	packs := filepath.Join(repo.ObjectDir(), "pack")
	if files, _ := os.ReadDir(packs); len(files) > maxPackFiles {
		_ = os.RemoveAll(packs)
	}
	info := filepath.Join(repo.GitDir, "info")
	err = errors.Join(os.MkdirAll(info, 0o700), os.Chtimes(root, time.Now(), time.Now()),
		os.WriteFile(filepath.Join(info, "exclude"), []byte("*\n"), 0o600))
	if err != nil {
		return nil, err
	}
	format := "sha1"
	if hello.IDLength == 64 {
		format = "sha256"
	}
	if _, err := repo.Output(ctx, "init", "--quiet", "--template=", "--object-format="+format); err != nil {
		return nil, err
	}
	return engine.Open(ctx, root)
}

// receiveTree answers offers and takes in the pack, until the request comes.
func receiveTree(ctx context.Context, c *conn, repo *git.Repo) (message, error) {
	for {
		m, err := c.receive()
		if err != nil || m.Request != nil {
			return m, err
		}
		if m.Pack != nil {
			return receivePack(ctx, c, repo, m)
		}
		present, err := repo.Resolve(ctx, m.Objects...)
		if err != nil {
			return m, err
		}
		var answer message
		for i, id := range m.Objects {
			if present[i] == "" {
				answer.Objects = append(answer.Objects, id)
			}
		}
		if err := c.send(answer); err != nil {
			return m, err
		}
	}
}

// receivePack stores all of a pack or none, so a tree that is here is whole.
func receivePack(ctx context.Context, c *conn, repo *git.Repo, m message) (message, error) {
	dir, err := sys.TempDir()
	if err != nil {
		return m, err
	}
	defer os.RemoveAll(dir)
	pack, err := os.Create(filepath.Join(dir, "pack"))
	if err != nil {
		return m, err
	}
	defer pack.Close()
	for err == nil && m.Pack != nil {
		if _, err = pack.Write(m.Pack); err == nil {
			m, err = c.receive()
		}
	}
	if err != nil {
		return m, err
	}
	if _, err := pack.Seek(0, io.SeekStart); err != nil {
		return m, err
	}
	return m, repo.Stream(ctx, pack, func(io.Reader) error { return nil }, "index-pack", "--stdin")
}

func run(ctx context.Context, c *conn, e *engine.Engine, m message) (*engine.Outcome, error) {
	if m.Request == nil || !git.IsID(m.Tree) {
		return nil, errors.New("no tree was named")
	}
	e.Dir = filepath.Join(e.Repo.Root, m.Dir)
	e.InCI = false // The markers say what each pass rests on.
	m.Request.Progress = c
	answer := e.TreeOf(git.Commit{Tree: m.Tree}).Run
	if m.Preview {
		answer = e.ReadOnly().TreeOf(git.Commit{Tree: m.Tree}).Preview
	}
	outcome, err := answer(ctx, *m.Request)
	if err != nil {
		return nil, err
	}
	outcome.Remote = &marker.Remote{Platform: machine.Platform}
	outcome.Written = nil
	for _, stored := range slices.Backward(e.Markers().Markers(m.Tree)) {
		for _, check := range stored.Checks {
			for _, fact := range check.Facts {
				if fact.Kind == marker.Go {
					outcome.Remote.Go = machine.GoVersion(fact)
				}
			}
		}
	}
	return outcome, nil
}
