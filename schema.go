// Package treemark holds the JSON Schema of treemark.toml. The program is in
// cmd/treemark, and the Mage targets are in magefiles/targets.
package treemark

import _ "embed"

// Schema is the text of treemark.schema.json, which a test generates from the
// types in internal/config.
//
//go:embed treemark.schema.json
var Schema string
