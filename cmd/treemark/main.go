// Treemark runs a repository's checks once per git tree, and remembers the result.
package main

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/treemark/treemark/internal/agent"
	"github.com/treemark/treemark/internal/cli"
)

func main() {
	// A hook that finds a marker has ended by then, and is spared the pause that this takes.
	time.AfterFunc(6*time.Millisecond, delayFirstCollection)
	streams := cli.Streams{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	os.Exit(cli.Main(context.Background(), os.Args[1:], streams, agent.Layer()))
}

// delayFirstCollection lets the heap grow to 32 MB before any garbage is
// collected. Most runs end sooner, and collecting would be a tenth of their time.
func delayFirstCollection() {
	usual := debug.SetGCPercent(800)
	garbage := new(*int)
	runtime.AddCleanup(garbage, func(percent int) { debug.SetGCPercent(percent) }, usual)
}
