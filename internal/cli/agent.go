package cli

import (
	"github.com/spf13/cobra"

	"github.com/treemark/treemark/githooks"
)

func agentCommands() []*cobra.Command { return nil }

func reviewHooks() githooks.Extension { return githooks.Extension{} }
