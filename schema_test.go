package treemark

import (
	"cmp"
	"encoding/json"
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/pelletier/go-toml/v2"

	"github.com/treemark/treemark/checks"
	"github.com/treemark/treemark/internal/agent/settings"
	"github.com/treemark/treemark/internal/config"
)

var update = flag.Bool("update", false, "write treemark.schema.json")

func TestSchemaIsCurrent(t *testing.T) {
	schema := schemaOf(t, reflect.TypeFor[settings.Config]())
	schema.Schema, schema.Title = "http://json-schema.org/draft-07/schema#", config.FileName
	schema.Description = "The checks and rules that Treemark applies to a repository."
	text, err := json.MarshalIndent(schema, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	if text = append(text, '\n'); *update {
		if err := os.WriteFile("treemark.schema.json", text, 0o666); err != nil {
			t.Fatal(err)
		}
	} else if string(text) != strings.ReplaceAll(Schema, "\r\n", "\n") {
		t.Error("treemark.schema.json is stale. Run: go test . -run TestSchemaIsCurrent -update")
	}
}

// schemaOf describes a type by its toml tags and its doc comments.
func schemaOf(t *testing.T, typ reflect.Type) *jsonschema.Schema {
	switch typ.Kind() {
	case reflect.Pointer:
		return schemaOf(t, typ.Elem())
	case reflect.String:
		return &jsonschema.Schema{Type: "string", Enum: map[reflect.Type][]any{
			reflect.TypeFor[checks.Tier]():  {checks.Verify, checks.CI},
			reflect.TypeFor[config.Level](): {config.Block, config.Warn},
		}[typ]}
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case reflect.Int, reflect.Int64:
		return &jsonschema.Schema{Type: "integer"}
	case reflect.Float64:
		return &jsonschema.Schema{Type: "number"}
	case reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: schemaOf(t, typ.Elem())}
	case reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: schemaOf(t, typ.Elem())}
	case reflect.Struct:
		table := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}}
		addKeys(t, table, typ)
		return table
	}
	t.Fatalf("the schema has no form for %v: add one here", typ)
	return nil
}

func addKeys(t *testing.T, table *jsonschema.Schema, typ reflect.Type) {
	comments := fieldComments(t, typ)
	for field := range typ.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		if field.Anonymous {
			embedded := field.Type
			if embedded.Kind() == reflect.Pointer {
				embedded = embedded.Elem()
			}
			addKeys(t, table, embedded)
		}
		if key == "" || key == "-" {
			continue
		}
		property := schemaOf(t, field.Type)
		if property.Description = comments[field.Name]; strings.HasPrefix(property.Description, field.Name+" ") {
			property.Description = key + property.Description[len(field.Name):]
		}
		if key == "pre_push" {
			property.Enum = []any{config.PrePushRun, config.PrePushRequire}
		}
		table.Properties[key] = property
	}
}

// fieldComments reads a struct's source. A field without a comment gets the struct's.
func fieldComments(t *testing.T, typ reflect.Type) map[string]string {
	comments := map[string]string{}
	files, _ := filepath.Glob(strings.TrimPrefix(typ.PkgPath(), "github.com/treemark/treemark/") + "/*.go")
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range file.Decls {
			group, ok := declaration.(*ast.GenDecl)
			if !ok || group.Tok != token.TYPE || group.Specs[0].(*ast.TypeSpec).Name.Name != typ.Name() {
				continue
			}
			for _, field := range group.Specs[0].(*ast.TypeSpec).Type.(*ast.StructType).Fields.List {
				for _, name := range field.Names {
					comments[name.Name] = strings.Join(strings.Fields(cmp.Or(field.Doc.Text(), field.Comment.Text(), group.Doc.Text())), " ")
				}
			}
		}
	}
	return comments
}

func TestSchemaAgreesWithTheParser(t *testing.T) {
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(Schema), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for text, valid := range map[string]bool{
		"":               true,
		"[checks.links]": true,
		"[checks.e2e]\nrun = 'x'\ntier = 'ci'\nset_env = {A = '1'}": true,
		"[checks.test.coverage]\nthreshold = 80":                    true,
		"[rules.a]\nforbid = 'x'\nlevel = 'warn'":                   true,
		"[commit]\nprotected = ['main']\nconventional = true":       true,
		"[rules.a]\nforbid = 'x'\nlevel = 'error'":                  false,
		"[checks.e2e]\nrun = 'x'\ntier = 'nightly'":                 false,
		"[commit]\nprotected = 'main'":                              false,
		"[commit]\nprotect = ['main']":                              false,
		"[hooks]\npre_push = 'skip'":                                false,
	} {
		document := map[string]any{}
		if err := toml.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		_, parseErr := settings.Parse(text)
		if schemaErr := resolved.Validate(document); (schemaErr == nil) != valid || (parseErr == nil) != valid {
			t.Errorf("%q: want valid = %t, but the schema says %v and the parser %v", text, valid, schemaErr, parseErr)
		}
	}
}
