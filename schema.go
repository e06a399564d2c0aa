package treemark

import _ "embed"

// Schema is the text of treemark.schema.json, which a test generates from the
// types in internal/config.
//
//go:embed treemark.schema.json
var Schema string
