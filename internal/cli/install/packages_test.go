package install

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pi-valet/pi-valet/internal/base/usertest"
	"github.com/pi-valet/pi-valet/internal/host"
)

func homeWith(t *testing.T, files map[string]string) string {
	home := usertest.NewHome(t)
	t.Setenv("XDG_DATA_HOME", filepath.Join(home, "data"))
	t.Chdir(t.TempDir())
	for name, content := range files {
		if _, err := apply(change{filepath.Join(home, name), []byte(content), 0o644}); err != nil {
			t.Fatal(err)
		}
	}
	return home
}

func TestWherePiKeepsASource(t *testing.T) {
	drive := filepath.VolumeName(t.TempDir())
	for source, want := range map[string]string{
		"npm:pi-valet":                         "/a/npm/node_modules/pi-valet",
		"npm:@me/x@^1.2":                       "/a/npm/node_modules/@me/x",
		"npm:x@file:/tmp/x.tgz":                "/a/npm/node_modules/x",
		"git:example.com/me/x@v1":              "/a/git/example.com/me/x",
		"git:example.com/me/x@feature/y":       "/a/git/example.com/me/x",
		"git:git@example.com:me/x.git":         "/a/git/example.com/me/x",
		"ssh://git@example.com/me/x":           "/a/git/example.com/me/x",
		"https://me:secret@example.com/me/x/":  "/a/git/example.com/me/x",
		"http://127.0.0.1:8080/me/x.git@1.0.0": "/a/git/127.0.0.1/me/x",
		"../src/x":                             "/src/x",
		drive + "/src/x/":                      "/src/x",
	} {
		if got, _ := piSourcePath(drive+"/a", source); filepath.ToSlash(got) != drive+want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestPackagesLeaveOutWhatIsTurnedOff(t *testing.T) {
	home := homeWith(t, map[string]string{
		".pi/agent/settings.json": "\ufeff" + `{
			"extensions": ["-extensions/off/index.ts", "~/src/checkout/extension/index.ts"],
			"packages": ["npm:on", {"source": "npm:empty", "extensions": []}, {"source": "npm:off", "extensions": ["-index.ts"]}]}`,
		".pi/agent/extensions/off/index.ts":      "",
		".pi/agent/extensions/loose.js":          "",
		".pi/agent/extensions/no-entry/notes.md": "",
		"src/checkout/package.json":              `{"name": "listed"}`,

		".omp/agent/config.yml":                   "extensions:\r\n- ~/src/checkout # mine\r\ndisabledExtensions: [extension-module:off]\r\n",
		".omp/agent/extensions/off/index.ts":      "",
		".omp/plugins/package.json":               `{"dependencies": {"not-where-omp-looks": "1"}}`,
		"data/omp/plugins/package.json":           `{"dependencies": {"fetched": "1", "off": "1"}}`,
		"data/omp/plugins/omp-plugins.lock.json":  `{"plugins": {"linked": {"enabled": true}, "off": {"enabled": false}}}`,
		".omp/profiles/work/plugins/package.json": `{"dependencies": {"of-profile": "1"}}`,
	})
	for target, want := range map[Target][]string{
		{host.Pi, filepath.Join(home, ".pi/agent")}:                 {"loose", "listed", "on"},
		{host.OMP, filepath.Join(home, ".omp/agent")}:               {"listed", "fetched", "linked"},
		{host.OMP, filepath.Join(home, ".omp/profiles/work/agent")}: {"of-profile"},
	} {
		var got []string
		for _, p := range target.Packages() {
			got = append(got, p.Name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s has %v, want %v", target.Host(), got, want)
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
	if first := readText(filepath.Join(home, "first")); err == nil || first != "old" || len(entries) != 2 {
		t.Errorf("got %v, the first file %q and %v; want an error and no change", err, first, entries)
	}
}
