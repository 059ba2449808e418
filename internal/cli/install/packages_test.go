package install

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pi-valet/pi-valet/internal/base/files"
	"github.com/pi-valet/pi-valet/internal/base/program"
	"github.com/pi-valet/pi-valet/internal/base/usertest"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/host/headless"
)

func homeWith(t *testing.T, files map[string]string) string {
	home := usertest.NewHome(t)
	for name, content := range files {
		if _, err := apply(change{filepath.Join(home, name), []byte(content), 0o644}); err != nil {
			t.Fatal(err)
		}
	}
	return home
}

func TestTheAdviceFitsTheRoute(t *testing.T) {
	const named = `{"name": "named", "pi": {}}`
	home := homeWith(t, map[string]string{
		"repo/package.json": named, "agent/git/x/package.json": `{"name": "named"}`, "plugins/node_modules/@me/x/package.json": named,
	})
	in := func(path string) string { return filepath.Join(home, path) }
	for _, c := range []struct {
		entry         headless.Entry
		name, removal string
	}{
		{headless.Entry{Script: in("agent/git/x/a.ts"), Source: "https://me:secret@example.com/me/x", Folder: in("agent/git/x")}, "named", "run `pi remove -l https://example.com/me/x`"},
		{headless.Entry{Script: in("repo/src/a.ts"), Source: "../repo", Folder: in("repo")}, "named", "run `pi remove -l " + program.Quote(in("repo")) + "`"},
		{headless.Entry{Script: in("plugins/node_modules/@me/x/dist/index.js")}, "named", "run `pi plugin uninstall " + program.Quote("@me/x") + "`"},
		{headless.Entry{Script: in("repo/.pi/extensions/loose.ts")}, "loose", "delete " + in("repo/.pi/extensions/loose.ts")},
		{headless.Entry{Script: in("agent/extensions/folder/index.ts")}, "folder", "delete " + in("agent/extensions/folder")},
		{headless.Entry{Script: in("repo/extensions/a.ts")}, "named", "take " + in("repo") + " out of the extensions in Pi's settings"},
	} {
		if p := (Target{host.Pi, in("agent")}).describe(c.entry, true); p.Name != c.name || p.Removal != c.removal {
			t.Errorf("%v: got %q and %q, want %q and %q", c.entry, p.Name, p.Removal, c.name, c.removal)
		}
	}
}

func TestOMPSettingAsPeopleWriteIt(t *testing.T) {
	for config, want := range map[string]string{
		"codexResets:\n  autoRedeem: \"no\"\n":                                "no",
		"\ufeffcodexResets: \r\n  keep: 1\r\n\r\n  autoRedeem: yes # why\r\n": "yes",
		"a: 1\ncodexResets: {keep: 1, autoRedeem: 'no'}":                      "no",
		"codexResets.autoRedeem: false\n":                                     "false",
		"codexResets:\n  # autoRedeem: no\n":                                  "",
		"codexResets:\n  keep: 1\nother:\n  autoRedeem: no\n":                 "",
	} {
		home := homeWith(t, map[string]string{"config.yml": config})
		if got := (Target{host.OMP, home}).OMPSetting("codexResets.autoRedeem"); got != want {
			t.Errorf("%q: got %q, want %q", config, got, want)
		}
	}
}

func TestAFailedUpgradeLeavesTheOldFiles(t *testing.T) {
	home := homeWith(t, map[string]string{"first": "old", "in-the-way": ""})
	_, err := apply(
		change{filepath.Join(home, "first"), []byte("new"), 0o644},
		change{filepath.Join(home, "in-the-way", "second"), []byte("new"), 0o644},
	)
	entries, _ := os.ReadDir(home)
	if first := files.Text(filepath.Join(home, "first")); err == nil || first != "old" || len(entries) != 2 {
		t.Errorf("got %v, the first file %q and %v; want an error and no change", err, first, entries)
	}
}
