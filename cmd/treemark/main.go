// Treemark runs a repository's checks once per git tree, and remembers the result.
package main

import (
	"context"
	"os"

	"github.com/treemark/treemark/internal/cli"
)

func main() {
	os.Exit(cli.Main(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
