// Package settings holds the tables of treemark.toml that belong to the layer
// for coding agents: [agent], [review] and [reviewers].
package settings

import (
	"github.com/treemark/treemark/internal/builtin"
	"github.com/treemark/treemark/internal/config"
)

// Config is a whole treemark.toml: the core's part and this layer's.
type Config struct {
	*config.Config
	Tables
}

// From reads this layer's tables from the text that core was read from.
func From(core *config.Config) (*Config, error) {
	c := &Config{Config: core}
	if err := config.DecodeLayer(core, &c.Tables); err != nil {
		return nil, err
	}
	root := core.Root()
	c.validate(root)
	if err := root.Err(); err != nil {
		return nil, err
	}
	return c, nil
}

// Validate reports a fault in this layer's tables.
func Validate(text string) error {
	_, err := Parse(text)
	return err
}

// Parse reads the text of a treemark.toml.
func Parse(text string) (*Config, error) {
	core, err := config.Parse(text, builtin.All)
	if err != nil {
		return nil, err
	}
	return From(core)
}

// OnDisk reads the file as it is saved in the working tree at root.
func OnDisk(root string) (*Config, error) {
	core, err := config.OnDisk(root, builtin.All)
	if err != nil {
		return nil, err
	}
	return From(core)
}
