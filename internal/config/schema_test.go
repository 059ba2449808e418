package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

func TestShippedSchemasAreCurrent(t *testing.T) {
	schemas, err := Schemas()
	if err != nil || len(schemas) != 2 {
		t.Fatalf("%d schemas, %v", len(schemas), err)
	}
	for name, want := range schemas {
		if got, _ := os.ReadFile(filepath.Join("../../schemas", name)); !bytes.Equal(got, want) {
			t.Errorf("schemas/%s is stale: run `go run ./internal/config/schemagen`", name)
		}
	}
}

func TestSchemasAgreeWithTheLoader(t *testing.T) {
	for _, c := range valueCases {
		var s jsonschema.Schema
		convert(c.file.schema(), &s)
		resolved, err := s.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
		if err != nil {
			t.Fatal(err)
		}
		for valid, values := range map[bool][]string{true: c.good, false: c.bad} {
			for _, value := range values {
				var instance any
				if err := json.Unmarshal(fmt.Appendf(nil, "{%q: %s}", c.key, value), &instance); err != nil {
					t.Fatal(err)
				}
				if err := resolved.Validate(instance); (err == nil) != valid {
					t.Errorf("%s = %s: the schema says %v", c.key, value, err)
				}
			}
		}
	}
}

func TestEverySettingIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range []file{namingFile(), quotaFile()} {
		for _, s := range f.settings {
			row := fmt.Sprintf("| `%s` | `%s` |", s.key, bytes.ReplaceAll(f.defaultOf(s), []byte(","), []byte(", ")))
			if !bytes.Contains(page, []byte(row)) {
				t.Errorf("docs/configuration.md has no row %s", row)
			}
		}
	}
}
