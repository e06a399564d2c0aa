//go:build mage

package main

import (
	"context"
	"os"

	"github.com/treemark/treemark/internal/dev/release"
)

// Release builds the static archives for Linux, macOS and Windows into dist/.
func Release(ctx context.Context) error {
	return release.Build(ctx, ".", "dist", release.Platforms(), os.Stdout)
}
