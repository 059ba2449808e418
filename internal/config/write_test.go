package config

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/tailscale/hujson"
)

func readQuota(t *testing.T, dir string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, quotaName))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

var editCases = map[string]string{
	"":                                      "{\n  \"enabled\": false\n}\n",
	"// later":                              "// later\n{\n  \"enabled\": false\n}\n",
	"{/*a*/\"enabled\" : true /*b*/}\n":     "{/*a*/\"enabled\" : false /*b*/}\n",
	"{\"enabled\":1,\"enabled\":2}\n":       "{\"enabled\":false,\"enabled\":false}\n",
	"{\n\t\"mine\": 1 // note\n}\n":         "{\n\t\"mine\": 1, // note\n\t\"enabled\": false\n}\n",
	"{\n    \"mine\": [1,],\n}\n":           "{\n    \"mine\": [1,],\n    \"enabled\": false,\n}\n",
	utf8BOM + "{\r\n \"a\": \"é\"\r\n}\r\n": utf8BOM + "{\r\n \"a\": \"é\",\r\n \"enabled\": false\r\n}\r\n",
}

func TestSetQuotaKeepsTheRest(t *testing.T) {
	for before, want := range editCases {
		dir := dirWith(t, quotaName, before)
		if err := SetQuota(dir, "enabled", false); err != nil || readQuota(t, dir) != want {
			t.Errorf("%q became %q (%v), want %q", before, readQuota(t, dir), err, want)
		}
	}
}

func TestSetQuotaRefusesWrongValues(t *testing.T) {
	dir := dirWith(t, quotaName, "{}")
	for key, value := range map[string]any{"pollMinutes": 0.1, "resetSlackSeconds": math.NaN(), "enabled": "no", "interval": 5} {
		if err := SetQuota(dir, key, value); err == nil || readQuota(t, dir) != "{}" {
			t.Errorf("%s = %v: error %v, file %q", key, value, err, readQuota(t, dir))
		}
	}
	if SetQuota("", "enabled", true) == nil || CreateNaming("") == nil {
		t.Error("saved with no agent directory")
	}
}

func TestSetQuotaThroughALink(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links and file modes")
	}
	dotfiles, dir := dirWith(t, quotaName, "{}"), t.TempDir()
	target, link := filepath.Join(dotfiles, quotaName), filepath.Join(dir, quotaName)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(os.Symlink(target, link))
	must(os.Chmod(target, 0o640))
	must(SetQuota(dir, "pollMinutes", 2))
	info, err := os.Stat(target)
	must(err)
	if got, _ := LoadQuota(dotfiles); got.PollMinutes != 2 || info.Mode().Perm() != 0o640 {
		t.Errorf("the target has %+v, mode %v", got, info.Mode())
	}

	must(os.Chmod(target, 0o444))
	if SetQuota(dir, "pollMinutes", 3) == nil {
		t.Error("replaced a read-only file")
	}
	must(os.Remove(target))
	if SetQuota(dir, "pollMinutes", 3) == nil {
		t.Error("replaced a broken link")
	}
	_, err = os.Readlink(link)
	must(err)
}

func TestConcurrentSavesLoseNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new 目录")
	var wg sync.WaitGroup
	for key, value := range map[string]any{
		"enabled": false, "pollMinutes": 1, "resetSlackSeconds": 2, "minResumeDelaySeconds": 30, "maxResumesPerEpisode": 4,
		"resumeAtHintIfUsageUnavailable": false, "quietHours": "01:00-02:00", "maxResumeTokens": 5,
	} {
		wg.Go(func() {
			if err := SetQuota(dir, key, value); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	want := DefaultQuota()
	want.Enabled, want.PollMinutes, want.ResetSlackSeconds, want.MinResumeDelaySeconds, want.MaxResumesPerEpisode = false, 1, 2, 30, 4
	want.ResumeAtHintIfUsageUnavailable, want.QuietHours, want.MaxResumeTokens = false, "01:00-02:00", 5
	if got, problems := LoadQuota(dir); !reflect.DeepEqual(got, want) || problems != nil {
		t.Errorf("got %+v, %v", got, problems)
	}
}

func TestCreateNaming(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "agent")
	if err := CreateNaming(dir); err != nil {
		t.Fatal(err)
	}
	doc, err := readDocument(filepath.Join(dir, namingName))
	if err != nil || len(doc.members()) != len(namingFile().settings) {
		t.Fatalf("the new file lacks settings: %v", err)
	}
	if got, problems := LoadNaming(dir); !reflect.DeepEqual(got, DefaultNaming()) || problems != nil {
		t.Errorf("got %+v, %v", got, problems)
	}

	dir = dirWith(t, namingName, "{broken")
	err = CreateNaming(dir)
	if data, _ := os.ReadFile(filepath.Join(dir, namingName)); err != nil || string(data) != "{broken" {
		t.Errorf("an existing file became %q, %v", data, err)
	}
}

func FuzzEdit(f *testing.F) {
	for before := range editCases {
		f.Add([]byte(before))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		doc, err := parseDocument(raw)
		if err != nil {
			return
		}
		others := func(d *document) (all []string) {
			for _, m := range d.members() {
				if m.key != "enabled" || m.json != "false" {
					all = append(all, m.key+"="+m.json)
				}
			}
			return all
		}
		untouched, _ := parseDocument(raw)
		untouched.object.Members = slices.DeleteFunc(untouched.object.Members, func(m hujson.ObjectMember) bool { return keyOf(m) == "enabled" })
		doc.set("enabled", []byte("false"))
		saved, err := parseDocument([]byte(doc.pack()))
		if err != nil || !slices.Equal(others(saved), others(untouched)) || len(saved.members()) == len(untouched.members()) {
			t.Fatalf("%q became %q: %v", raw, doc.pack(), err)
		}
	})
}
