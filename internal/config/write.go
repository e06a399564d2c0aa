package config

import (
	"encoding/json"
	"strings"
)

// String writes a TOML string.
func String(s string) string {
	// Every JSON string is a TOML one too.
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s)
	return strings.ReplaceAll(strings.TrimSuffix(text.String(), "\n"), "\x7f", `\u007f`)
}

// List writes a TOML list of strings.
func List(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = String(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
