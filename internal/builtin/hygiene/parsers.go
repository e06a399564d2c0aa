package hygiene

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"github.com/treemark/treemark/internal/plaintext"
)

// A yamlLoader accepts what a safe loader would, or more.
type yamlLoader struct{ multipleDocuments, syntaxOnly bool }

func (l yamlLoader) parse(text string) (line int, problem string) {
	if hasTooManyItems(text) {
		return 0, tooLarge
	}
	// The library refuses this directive, and reads such documents well without it.
	if rest, found := strings.CutPrefix(text, "%YAML 1.2"); found {
		text = "%YAML 1.1" + rest
	}
	line, problem, err := l.load(text)
	if err == nil {
		return line, problem
	}
	return plaintext.YAMLFault(text, err, func(start string) error {
		_, _, err := l.load(start)
		return err
	})
}

// load returns a fault in the syntax as an error, and any other as a problem.
func (l yamlLoader) load(text string) (line int, problem string, err error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for count := 1; problem == ""; count++ {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return 0, "", nil
		case err != nil:
			return 0, "", err
		case l.syntaxOnly:
		case count > 1 && !l.multipleDocuments:
			return document.Line, "a second document: split the file, or set multiple_documents = true", nil
		default:
			line, problem = unloadable(&document)
		}
	}
	return line, problem, nil
}

// unloadable finds an unknown tag or a repeated key. It follows no alias, so none can multiply its work.
func unloadable(node *yaml.Node) (line int, problem string) {
	isStandard := node.Tag == "!" || strings.HasPrefix(node.Tag, "!!") && !strings.ContainsAny(node.Tag, "/:.")
	if node.Style&yaml.TaggedStyle != 0 && !isStandard {
		return node.Line, fmt.Sprintf("the tag %s is unknown: remove it, or set syntax_only = true", node.Tag)
	}
	if node.Kind == yaml.MappingNode {
		type key struct{ tag, value string }
		seen := map[key]bool{}
		for i := 0; i < len(node.Content); i += 2 {
			name := node.Content[i]
			k := key{name.ShortTag(), name.Value}
			if name.Kind == yaml.ScalarNode && seen[k] {
				return name.Line, fmt.Sprintf("the key %q is repeated", name.Value)
			}
			seen[k] = true
		}
	}
	for _, child := range node.Content {
		if line, problem := unloadable(child); problem != "" {
			return line, problem
		}
	}
	return 0, ""
}

func parseJSON(text string) (line int, problem string) {
	lineAt := func(offset int) int { return 1 + strings.Count(text[:min(max(offset, 0), len(text))], "\n") }
	if content := []byte(text); !json.Valid(content) {
		err := json.Unmarshal(content, new(json.RawMessage))
		if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
			line = lineAt(int(fault.Offset) - 1)
		}
		return line, fmt.Sprint(err)
	}
	if offset, key := repeatedKey(text); offset > 0 {
		return lineAt(offset), fmt.Sprintf("the key %q is repeated", key)
	}
	return 0, ""
}

// repeatedKey returns a key that an object of valid JSON has twice, and where. The offset is 0 if there is none.
func repeatedKey(text string) (offset int, key string) {
	var objects []map[string]bool
	var lastString string // with its quotes
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '{':
			objects = append(objects, map[string]bool{})
		case '}':
			objects = objects[:len(objects)-1]
		case '"':
			start := i
			for i++; text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
			lastString = text[start : i+1]
		case ':':
			key := lastString[1 : len(lastString)-1]
			if strings.Contains(key, `\`) {
				_ = json.Unmarshal([]byte(lastString), &key) // It is valid.
			}
			keys := objects[len(objects)-1]
			if keys[key] {
				return i, key
			}
			keys[key] = true
		}
	}
	return 0, ""
}

func parseTOML(text string) (line int, problem string) {
	if hasTooManyItems(text) {
		return 0, tooLarge
	}
	var document map[string]any
	err := toml.Unmarshal([]byte(text), &document)
	if err == nil {
		return 0, ""
	}
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ = fault.Position()
	}
	return line, strings.TrimPrefix(err.Error(), "toml: ")
}
