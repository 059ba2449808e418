package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// release is a world, and the files that an earlier release wrote on its host.
type release struct {
	*harness.World
	t       *testing.T
	version string
}

func onEachRelease(t *testing.T, hosts []harness.Host, story func(*testing.T, release)) {
	onHosts(t, hosts, func(t *testing.T, host harness.Host) {
		for _, version := range []string{"0.1.0", "0.2.0"} {
			t.Run(version, func(t *testing.T) {
				t.Parallel()
				story(t, release{quickWorld(t, host, harness.Claude), t, version})
			})
		}
	})
}

// read returns a file as if it had been written in this world a few minutes ago, since old waits are not resumed.
func (r release) read(name string) string {
	r.t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "released", r.version, r.Host.Command(), name))
	orFail(r.t, err)
	age := time.Since(time.Date(2026, 12, 31, 9, 55, 0, 0, time.UTC))
	const layout = "2006-01-02T15:04:05"
	return regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`).ReplaceAllStringFunc(strings.ReplaceAll(string(data), "$ROOT", r.Root), func(stamp string) string {
		at, _ := time.Parse(layout, stamp)
		return at.Add(age).Format(layout)
	})
}

func (r release) session(name string) harness.SessionFile {
	return r.SessionFile(r.WriteFile(filepath.Join(r.AgentDir, "sessions", "--project--", name), r.read(name)))
}

func TestAWaitOfAnEarlierReleaseIsResumed(t *testing.T) {
	onEachRelease(t, currentHosts, func(t *testing.T, r release) {
		file := r.session("waiting.jsonl")
		stored := r.ReadFile(file.Path)
		result := r.Valet("resume", "--all")
		expectResult(t, result, 0)
		expectText(t, "the output", result.Stdout, fake.DefaultText)
		expect(t, "the tools", len(toolsOf(turns(r.World, 200)[0])), 2)
		awaitWaitEnded(r.World, file, "succeeded")
		_, entries, _ := strings.Cut(stored, "\n")
		expectText(t, "the session afterwards", r.ReadFile(file.Path), entries)
	})
}

func TestSessionsOfAnEarlierReleaseOpen(t *testing.T) {
	onEachRelease(t, currentHosts, func(t *testing.T, r release) {
		s := r.Start(harness.Open(r.session("waiting.jsonl")), harness.Args("--tools", "read,bash"))
		s.AwaitReply(fake.DefaultText)
		// Only a name that is known to be automatic follows the session.
		r.NamingConfig(`{}`)
		r.Provider.AnswerTitles(func(fake.Request) fake.Reply { return fake.Text("Fix｜Timeout at login｜Done") })
		s.Prompt("/session-name-refresh")
		s.AwaitName("Timeout at login")
		s.Close()

		takenOver := r.session("taken-over.jsonl")
		expect(t, "takeovers", len(takenOver.Customs("pi-valet-takeover")), 1)
		r.WriteFile("ran.txt", "ran\n")
		expectWorkShows(t, r.World, takenOver)
	})
}

func TestTheStateOfTheSecondReleaseOpens(t *testing.T) {
	t.Parallel()
	r := release{quickWorld(t, harness.Pi, harness.Claude), t, "0.2.0"}
	waits, err := filepath.Glob("testdata/released/0.2.0/pi/waits/*")
	orFail(t, err)
	for _, name := range []string{"pins.json", "outside-sessions.json", "waits/" + filepath.Base(waits[0]), "waits/" + filepath.Base(waits[1])} {
		r.WriteFile(filepath.Join(r.Home, ".local/state/pi-valet", name), r.read(name))
	}
	file := r.SessionFile(r.WriteFile(gjson.Get(r.read("outside-sessions.json"), "sessions.0").Str, r.read("fallback.jsonl")))
	r.session("taken-over.jsonl")

	expect(t, "the session outside the stores is pinned", listed(r.World, file).Get("pinned").Bool(), true)
	expectText(t, "what has ended", statusPart(r.World, "Ended in the last day"), "resumed", "finished")
	expectText(t, "what needs the user", statusPart(r.World, "Needs you"), "cut off")
	s := r.Start(harness.Open(file))
	s.AwaitStatus("until claude-sonnet-4-6 is back")
}

// expectFields checks that each field of an earlier output is still there, with its type.
func expectFields(t *testing.T, path string, released, current gjson.Result) {
	t.Helper()
	if !current.IsBool() || !released.IsBool() {
		expect(t, "the type of "+path, current.Type, released.Type)
	}
	if released.Type != gjson.JSON {
		return
	}
	released.ForEach(func(key, value gjson.Result) bool {
		expect(t, path+" has "+key.String(), current.Get(key.String()).Exists(), true)
		expectFields(t, path+"."+key.String(), value, current.Get(key.String()))
		return true
	})
}

func TestSettingsAndScriptsForAnEarlierReleaseKeepWorking(t *testing.T) {
	onEachRelease(t, []harness.Host{harness.Pi}, func(t *testing.T, r release) {
		r.NamingConfig(r.read("session-namer.json"))
		r.QuotaConfig(r.read("quota-auto-continue.json"))
		r.Provider.ExhaustFor(time.Hour)
		s := r.Start(harness.Open(r.session("waiting.jsonl")), harness.Args("--tools", "read,bash"))
		s.AwaitStatus("resumes")
		expectText(t, "the status", quotaStatus(s), "every 15 min")
		expect(t, "warnings about the settings", len(s.Notices(".json")), 0)
		s.Close()

		for _, command := range []string{"ls", "status", "doctor"} {
			expectFields(t, command, gjson.Parse(r.read(command+".json")), gjson.Parse(r.Valet(command, "--json").Stdout))
		}
		checks := gjson.Get(r.Valet("doctor", "--json").Stdout, "findings.#.check").Raw
		for _, check := range gjson.Get(r.read("doctor.json"), "findings.#.check").Array() {
			expectText(t, "doctor's checks", checks, check.Raw)
		}
	})
}
