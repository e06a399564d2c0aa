// Package remote runs `ci` on another machine, over ssh or docker exec.
//
// The two sides exchange lines of JSON. The near side says hello, then offers
// the tree's objects one level at a time until it knows which are missing,
// sends those as a pack, and asks for the run. The far side answers with
// progress, and last with the outcome.
package remote

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/treemark/treemark/internal/cache"
	"github.com/treemark/treemark/internal/engine"
)

// ServeCommand is the treemark command that is the far side.
const ServeCommand = "serve-remote"

// version must be the same on both sides: the protocol's, then that of the keys.
func version() string { return "2." + cache.Version }

// A message is one line. Each sets only the fields of its step.
type message struct {
	Version string `json:",omitempty"`
	// Repository names the far side's copy, and IDLength says which hash it uses.
	Repository string `json:",omitempty"`
	IDLength   int    `json:",omitempty"`

	// Objects is an offer, or in the answer those of them that are missing.
	Objects []string `json:",omitempty"`
	Pack    []byte   `json:",omitempty"` // the next piece

	Request *engine.Request `json:",omitempty"`
	Preview bool            `json:",omitempty"` // say what would run, and run nothing
	Tree    string          `json:",omitempty"`
	Dir     string          `json:",omitempty"` // where the user stands, from the root
	// Nonce is for [engine.Settings], which comes back with the outcome.
	Nonce    string          `json:",omitempty"`
	Settings engine.Settings `json:",omitzero"`

	Planned  []string             `json:",omitempty"`
	Started  string               `json:",omitempty"`
	Units    int                  `json:",omitempty"`
	Advanced string               `json:",omitempty"`
	Finished *engine.CheckOutcome `json:",omitempty"`
	Outcome  *engine.Outcome      `json:",omitempty"`
	Error    string               `json:",omitempty"`
}

// prefix starts each line, which tells it from what a login script prints.
const prefix = "treemark:"

// maxLine is far above the outcome of the largest repository.
const maxLine = 256 << 20

// A conn is one side's end of the exchange. Any goroutine may send.
type conn struct {
	lines *bufio.Scanner
	mu    sync.Mutex
	out   io.Writer
}

func newConn(in io.Reader, out io.Writer) *conn {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxLine)
	return &conn{lines: lines, out: out}
}

func (c *conn) send(m message) error {
	text, err := json.Marshal(m)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err = io.WriteString(c.out, "\n"+prefix+string(text)+"\n"); err != nil {
		return errClosed
	}
	return nil
}

var errClosed = errors.New("the connection closed")

func (c *conn) receive() (m message, err error) {
	for c.lines.Scan() {
		if text, ok := strings.CutPrefix(c.lines.Text(), prefix); ok {
			if json.Unmarshal([]byte(text), &m) != nil {
				break // It was cut short.
			}
			if m.Error != "" {
				return m, errors.New(m.Error)
			}
			return m, nil
		}
	}
	return m, errClosed
}

// Write sends a piece of the pack.
func (c *conn) Write(piece []byte) (int, error) { return len(piece), c.send(message{Pack: piece}) }

// The far side's conn is the run's [engine.Progress].

func (c *conn) Planned(checks []string)         { _ = c.send(message{Planned: checks}) }
func (c *conn) Started(check string, units int) { _ = c.send(message{Started: check, Units: units}) }
func (c *conn) Advanced(check string)           { _ = c.send(message{Advanced: check}) }
func (c *conn) Finished(o *engine.CheckOutcome) { _ = c.send(message{Finished: o}) }
