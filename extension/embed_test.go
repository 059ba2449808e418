package extension

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tidwall/gjson"
)

// literalImport finds what OMP's loader does: static, dynamic and type-only imports, re-exports and requires.
var literalImport = regexp.MustCompile(`(?:\bfrom|\bimport|\brequire|createRequire\([^)]*\))\s*\(?\s*["']([^"'\s]+)["']`)

// importGraph returns the files that OMP's loader reaches from a package's manifest, with the packages that each names.
func importGraph(t *testing.T, files fs.FS) map[string][]string {
	t.Helper()
	read := func(name string) []byte {
		content, err := fs.ReadFile(files, name)
		if err != nil {
			t.Fatal(err)
		}
		return content
	}
	graph := map[string][]string{}
	var visit func(name string)
	visit = func(name string) {
		if _, seen := graph[name]; seen {
			return
		}
		graph[name] = nil
		for _, match := range literalImport.FindAllSubmatch(read(name), -1) {
			if specifier := string(match[1]); strings.HasPrefix(specifier, ".") {
				visit(path.Join(path.Dir(name), specifier))
			} else {
				graph[name] = append(graph[name], specifier)
			}
		}
	}
	for _, entry := range gjson.GetBytes(read("package.json"), "pi.extensions").Array() {
		visit(path.Clean(entry.Str))
	}
	return graph
}

func TestNothingThatOMPLoadsNamesAPackageOfPis(t *testing.T) {
	files, err := Files()
	if err != nil {
		t.Fatal(err)
	}
	installed := fstest.MapFS{}
	for name, content := range files {
		installed[name] = &fstest.MapFile{Data: content}
	}
	for layout, files := range map[string]fs.FS{"checkout": os.DirFS(".."), "installed": installed} {
		graph := importGraph(t, files)
		if !slices.Contains(graph["extension/hosts/omp-host.ts"], "@oh-my-pi/pi-ai") || graph["extension/transport.ts"] == nil {
			t.Errorf("%s: the walk has missed OMP's side: %v", layout, slices.Sorted(maps.Keys(graph)))
		}
		for name, packages := range graph {
			if strings.HasPrefix(path.Base(name), "pi") {
				t.Errorf("%s: OMP's loader reaches %s", layout, name)
			}
			for _, specifier := range packages {
				if !strings.HasPrefix(specifier, "node:") && !strings.HasPrefix(specifier, "@oh-my-pi/") {
					t.Errorf("%s: %s names %s", layout, name, specifier)
				}
			}
		}
	}
}

func TestTheExtensionsTestsAreNotShipped(t *testing.T) {
	files, err := Files()
	if err != nil {
		t.Fatal(err)
	}
	for name := range files {
		if strings.HasSuffix(name, ".test.ts") || strings.HasPrefix(name, "extension/test/") {
			t.Errorf("%s is embedded; tests belong in test/unit", name)
		}
	}
}
