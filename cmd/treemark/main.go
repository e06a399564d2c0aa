// Treemark runs a repository's checks once per git tree, and remembers the result.
package main

import (
	"context"
	"os"

	"github.com/treemark/treemark/internal/agent"
	"github.com/treemark/treemark/internal/cli"
)

func main() {
	streams := cli.Streams{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	os.Exit(cli.Main(context.Background(), os.Args[1:], streams, agent.Layer()))
}
