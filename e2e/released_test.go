package e2e

import (
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// Release 0.1.0 does not run on the newer OMP.
var hostsOfTheFirstRelease = []harness.Host{harness.Pi, harness.OldOMP}

// inBothDirections plays a story with 0.1.0 going first and this release second, and the other way round.
func inBothDirections(t *testing.T, story func(t *testing.T, w *harness.World, first, second harness.Option)) {
	onHosts(t, hostsOfTheFirstRelease, func(t *testing.T, host harness.Host) {
		current := harness.Args()
		for name, order := range map[string][2]harness.Option{"0.1.0 first": {harness.Released(), current}, "0.1.0 second": {current, harness.Released()}} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				story(t, quickWorld(t, host, harness.Claude), order[0], order[1])
			})
		}
	})
}

func valetOf(w *harness.World, release harness.Option, args ...string) harness.Result {
	return w.Spawn(w.Command("pi-valet", release, harness.Args(args...))).Wait()
}

func TestTwoReleasesShareAHome(t *testing.T) {
	inBothDirections(t, func(t *testing.T, w *harness.World, first, second harness.Option) {
		owner := startWaiting(w, first)
		name, file := owner.AwaitName("Login timeout"), owner.File()
		wait := func() string {
			return gjson.Get(valetOf(w, second, "status", "--json").Stdout, "waiting.0.[open,watched]").Raw
		}
		expect(t, "the open wait", wait(), "[true,true]")
		expectResult(t, valetOf(w, second, "resume", file.Path), 1, "open in another process")
		other := w.Start(second, harness.Open(file))
		other.AwaitNotice("in another process")
		expect(t, "the wait with both open", wait(), "[true,true]")
		other.Close()
		owner.Close()
		expect(t, "the closed wait", wait(), "[false,false]")

		s := w.Start(second, harness.Open(file))
		s.AwaitStatus("resumes")
		expect(t, "the name", s.Name(), name)
		recoverEarly(w, s)
		s.AwaitReply(fake.DefaultText)
		awaitWaitEnded(w, file, "succeeded")
		expectCleanResume(t, w, file)
		// Only a name that is known to be automatic follows the session.
		w.NamingConfig(`{}`)
		w.Provider.AnswerTitles(func(fake.Request) fake.Reply { return fake.Text("Fix｜Timeout at login｜Done") })
		s.Prompt("/session-name-refresh")
		s.AwaitName("Timeout at login")
	})
}

func TestOneReleaseResumesWhatTheOtherSaved(t *testing.T) {
	inBothDirections(t, func(t *testing.T, w *harness.World, first, second harness.Option) {
		file := stopInPrintMode(w, first, harness.Args("--tools", "read"))
		result := valetOf(w, second, "resume", "--last")
		expectResult(t, result, 0)
		expect(t, "the output", result.Stdout, fake.DefaultText+"\n")
		expectCleanResume(t, w, file)
		expect(t, "tools of the retry", len(toolsOf(turns(w, 200)[0])), len(toolsOf(turns(w, 429)[0])))
		expectResult(t, valetOf(w, first, "resume", file.Path), 1)
		expect(t, "the listed state", gjson.Get(valetOf(w, first, "ls", "--json").Stdout, "0.state").Str, "done")
	})
}

// expectSameFields checks that all that the first release printed is still there. Values are compared unless they are in varying.
func expectSameFields(t *testing.T, path string, released, current gjson.Result, varying map[string]bool) {
	t.Helper()
	if !released.IsObject() && !released.IsArray() {
		expect(t, path, current.Raw, released.Raw)
		return
	}
	if released.IsArray() {
		expect(t, path+" has elements", len(released.Array()) > 0, true)
	}
	released.ForEach(func(key, value gjson.Result) bool {
		if now := current.Get(key.String()); varying[key.Str] {
			expect(t, "the type of "+path+"."+key.Str, now.Type, value.Type)
		} else {
			expectSameFields(t, path+"."+key.String(), value, now, varying)
		}
		return true
	})
}

func TestScriptsForTheFirstReleaseKeepWorking(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	w.Print("Count the pears", harness.Released())
	done := w.SessionFiles()[0]
	s := startWaiting(w, harness.Released())
	s.AwaitName("Login timeout")
	open := s.File()
	current := harness.Args()

	for _, args := range [][]string{{"ls"}, {"ls", "--all"}, {"ls", "-a"}, {"find", "login"}, {"status"}} {
		args = append(args, "--json")
		before, now := valetOf(w, harness.Released(), args...), valetOf(w, current, args...)
		expectSameFields(t, args[0], gjson.Parse(before.Stdout), gjson.Parse(now.Stdout), map[string]bool{"ageSeconds": true})
	}
	before, now := gjson.Parse(valetOf(w, harness.Released(), "doctor", "--json").Stdout), gjson.Parse(w.Valet("doctor", "--json").Stdout)
	for _, field := range []string{"version", "ok", "findings.0.section", "findings.0.check", "findings.0.status", "findings.0.message"} {
		expect(t, "the type of doctor's "+field, now.Get(field).Type, before.Get(field).Type)
	}
	for _, check := range before.Get("findings.#.check").Array() {
		expectText(t, "doctor's checks", now.Get("findings.#.check").Raw, check.Raw)
	}

	for _, args := range [][]string{
		{}, {"--version"}, {"-v"}, {"version"}, {"--help"}, {"nonsense"}, {"completion", "bash"},
		{"ls"}, {"ls", "--nonsense"}, {"status"}, {"status", "extra"},
		{"find"}, {"find", "pears"}, {"find", "zzzqqq"}, {"find", "zzzqqq", "--json"},
		{"resume"}, {"resume", "--last"}, {"resume", "--last", done.Path}, {"resume", "zzzqqq"}, {"resume", done.Path}, {"resume", open.Path},
		{"name", "zzzqqq"}, {"name", open.Path}, {"name", "--dry-run"},
	} {
		before, now := valetOf(w, harness.Released(), args...), valetOf(w, current, args...)
		if now.Code != before.Code {
			t.Errorf("pi-valet %v exits with %d, but 0.1.0 did with %d\n%s", args, now.Code, before.Code, now.Stderr)
		}
	}
}

func TestAWaiterYieldsToWorkDoneWithTheOtherRelease(t *testing.T) {
	inBothDirections(t, func(t *testing.T, w *harness.World, first, second harness.Option) {
		a := startWaiting(w, first)
		file := a.File()
		b := w.Start(second, harness.Open(file))
		w.Provider.Recover()
		w.Provider.Queue(fake.Bash(countedTool))
		b.Ask("continue")
		a.Prompt("/quota-resume check")
		a.AwaitNotice("another process")
		expect(t, "answered turns", len(turns(w, 200)), 2)
		expect(t, "the tool's work", w.ReadFile("ran.txt"), "ran\n")
	})
}

func TestTheFirstReleaseBesideABackgroundWaiterAndCancel(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	file := stopCounting(t, w, ".", "apples", harness.Released())
	expectResult(t, w.Valet("resume", "--all", "--background"), 0)
	log := awaitBackgroundWaiter(w, file)

	s := w.Start(harness.Released(), harness.Open(file))
	awaitWaiterGone(t, w, log)
	s.AwaitStatus("resumes")
	expectText(t, "what will resume", statusPart(w, "Will resume"), "Count the apples")
	expectResult(t, w.Valet("cancel", "--all"), 1, "type /quota-resume cancel there")
	s.Close()
	expectResult(t, w.Valet("cancel", "--all"), 0)
	expectText(t, "the status in 0.1.0", quotaStatus(w.Start(harness.Released(), harness.Open(file))), "No turn is waiting")
}
