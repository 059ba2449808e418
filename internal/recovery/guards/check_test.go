package guards

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/pi-valet/pi-valet/internal/base/usertest"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/host/hosttest"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

const passes = `^{  }$`

// opening is a host that is started in a project.
type opening struct {
	t             *testing.T
	kind          host.Kind
	project, home string
	args          string
	live          protocol.Guards
}

func newOpening(t *testing.T, kind host.Kind) *opening {
	o := &opening{t: t, kind: kind, project: t.TempDir(), home: t.TempDir(), live: protocol.Guards{Tools: []string{"read", "bash"}}}
	if _, err := exec.LookPath("git"); err != nil {
		o.write("PROJECT/.git/HEAD", "ref: refs/heads/feature")
		return o
	}
	o.git("init", "-q", "-b", "feature")
	o.git("commit", "-q", "--allow-empty", "-m", "Start")
	return o
}

func (o *opening) git(args ...string) {
	command := exec.Command("git", append([]string{"-C", o.project, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	if output, err := command.CombinedOutput(); errors.Is(err, exec.ErrNotFound) {
		o.t.Skip("needs git")
	} else if err != nil {
		o.t.Fatalf("git %v: %v: %s", args, err, output)
	}
}

func (o *opening) write(path, content string) string {
	path = strings.NewReplacer("PROJECT", o.project, "HOME", o.home).Replace(filepath.FromSlash(path))
	sessiontest.Must(o.t, os.MkdirAll(filepath.Dir(path), 0o700))
	sessiontest.Write(o.t, path, content)
	return path
}

func (o *opening) conditions() record.Conditions {
	h := Host{Kind: o.kind, AgentDir: o.home, Args: host.ParseArgs(o.kind, strings.Fields(o.args), o.project)}
	h.Report(protocol.GuardsChanged{Guards: o.live, Cwd: o.project})
	return h.Conditions(model)
}

func typed(args string) func(*opening) { return func(o *opening) { o.args = args } }

func writes(path, content string) func(*opening) {
	return func(o *opening) { o.live.Trusted = new(true); o.write(path, content) }
}

func removes(path string) func(*opening) { return func(o *opening) { os.Remove(o.write(path, "")) } }

func both(first, second func(*opening)) func(*opening) {
	return func(o *opening) { first(o); second(o) }
}

func linksTo(target string) func(*opening) {
	return func(o *opening) {
		removes("HOME/extensions/linked.ts")(o)
		usertest.Symlink(o.t, o.write(target, ""), filepath.Join(o.home, "extensions", "linked.ts"))
	}
}

func ruling(subject, approval string) func(*opening) {
	return func(o *opening) { o.live.Rules = map[string]string{subject: approval} }
}

func runsGit(args ...string) func(*opening) { return func(o *opening) { o.git(args...) } }

func approving(mode string) func(*opening) { return func(o *opening) { o.live.ApprovalMode = mode } }

func TestWhatHoldsATurn(t *testing.T) {
	sessiontest.NewHome(t)
	nothing, gate := func(*opening) {}, writes("PROJECT/.pi/extensions/gate.ts", "block")
	installed, packages := writes("HOME/extensions/gate/index.ts", "block"), writes("HOME/settings.json", `{"packages": ["npm:gate", "npm:pi-valet@1"]}`)
	for name, c := range map[string]struct {
		kind          host.Kind
		before, after func(*opening)
		want          string
	}{
		"nothing":              {host.Pi, gate, nothing, passes},
		"a new commit":         {host.Pi, nothing, runsGit("commit", "-q", "--allow-empty", "-m", "More"), passes},
		"an edited file":       {host.Pi, gate, writes("PROJECT/main.go", "new"), passes},
		"another branch":       {host.Pi, nothing, runsGit("checkout", "-q", "-b", "main"), "git has main checked out, not feature"},
		"no branch":            {host.Pi, nothing, runsGit("checkout", "-q", "--detach"), "git has [0-9a-f]{40} checked out, not feature"},
		"no repository":        {host.Pi, nothing, func(o *opening) { os.RemoveAll(filepath.Join(o.project, ".git")) }, "repository is gone"},
		"another directory":    {host.Pi, nothing, func(o *opening) { o.project = o.home }, "it would run in "},
		"a linked directory":   {host.Pi, gate, func(o *opening) { usertest.Symlink(o.t, o.project, o.home+"/link"); o.project = o.home + "/link" }, passes},
		"a work tree's branch": {host.Pi, func(o *opening) { o.git("worktree", "add", "-q", o.home+"/tree"); o.project = o.home + "/tree" }, runsGit("checkout", "-q", "-b", "x"), "x checked out, not tree"},

		"more tools":         {host.OMP, nothing, func(o *opening) { o.live.Tools = []string{"read", "task", "ast_edit"} }, `more tools \(task, ast_edit\)`},
		"fewer tools":        {host.Pi, nothing, func(o *opening) { o.live.Tools = nil }, passes},
		"a terminal's tool":  {host.OMP, nothing, func(o *opening) { o.live.Tools = []string{"read", "ask"} }, passes},
		"a longer list":      {host.OMP, typed("--tools read"), typed("--tools read,write"), "without --tools read"},
		"a shorter list":     {host.OMP, typed("--tools read,grep"), typed("--no-tools"), passes},
		"trust":              {host.Pi, nothing, func(o *opening) { o.live.Trusted = new(true) }, "now trusted"},
		"distrust":           {host.Pi, writes("PROJECT/.pi/SYSTEM.md", ""), func(o *opening) { o.live.Trusted = new(false) }, passes},
		"distrust of a gate": {host.Pi, gate, func(o *opening) { o.live.Trusted = new(false) }, "gate.ts is not loaded"},
		"no plan mode":       {host.OMP, func(o *opening) { o.live.Planning = true }, func(o *opening) { o.live.Planning = false }, "plan mode"},

		"asking less":        {host.OMP, approving("always-ask"), approving("yolo"), "would be yolo, not always-ask"},
		"asking more":        {host.OMP, approving("yolo"), approving("write"), passes},
		"remembering":        {host.OMP, approving("always-ask"), approving("always-ask-cached"), "approval mode"},
		"not remembering":    {host.OMP, approving("always-ask-cached"), approving("always-ask"), "approval mode"},
		"an unknown mode":    {host.OMP, approving("write"), approving("later"), "approval mode"},
		"no mode on record":  {host.OMP, nothing, approving("write"), "is not known"},
		"a lost rule":        {host.OMP, ruling("bash", "prompt"), ruling("read", "deny"), "allow more for bash "},
		"a new permission":   {host.OMP, ruling("read", "deny"), func(o *opening) { o.live.Rules["bash rm *"] = "allow" }, `allow more for bash rm \* `},
		"a stricter rule":    {host.OMP, ruling("bash", "prompt"), ruling("bash", "deny"), passes},
		"the strictest mode": {host.OMP, nothing, approving("always-ask"), passes},

		"a lost flag":       {host.Pi, typed("--read-only"), typed(""), "without --read-only"},
		"a new flag":        {host.Pi, nothing, typed("--allow-all"), "with --allow-all"},
		"another value":     {host.Pi, typed("--sandbox strict"), typed("--sandbox=off"), "--sandbox has another value"},
		"the same value":    {host.Pi, typed("--sandbox strict"), typed("--sandbox=strict"), passes},
		"lost instructions": {host.Pi, typed("--append-system-prompt careful"), typed(""), "without --append-system-prompt careful"},
		"a new limit":       {host.OMP, typed("--add-dir /tmp --offline"), typed("--max-cost 1"), passes},
		"a lower limit":     {host.OMP, typed("--max-time 3000"), typed("--max-time 600"), passes},
		"a higher limit":    {host.OMP, typed("--max-cost 1"), typed("--max-cost 5"), "without --max-cost 1"},
		"a new directory":   {host.OMP, nothing, typed("--add-dir /etc"), "with --add-dir /etc"},

		"a lost -e":                  {host.Pi, func(o *opening) { o.args = "-e " + o.write("HOME/gate.ts", "") }, typed(""), "gate.ts is not loaded"},
		"one more -e":                {host.Pi, nothing, typed("-e npm:gate"), passes},
		"a changed extension":        {host.Pi, gate, writes("PROJECT/.pi/extensions/gate.ts", "allow"), "gate.ts has changed"},
		"a new extension":            {host.Pi, gate, writes("PROJECT/.pi/extensions/new/index.ts", ""), "new extension, .pi.extensions.new.index.ts"},
		"a project's new package":    {host.Pi, gate, writes("PROJECT/.pi/settings.json", `{"packages": ["npm:new"]}`), "new extension, npm:new"},
		"a file that it imports":     {host.Pi, writes("PROJECT/.pi/extensions/gate/index.ts", `import "./src/rules.js"`), writes("PROJECT/.pi/extensions/gate/src/rules.ts", "allow"), "has changed"},
		"a folder with no script":    {host.Pi, gate, writes("PROJECT/.pi/extensions/docs/README.md", ""), passes},
		"a folder's lost index":      {host.Pi, installed, removes("HOME/extensions/gate/index.ts"), "index.ts is gone"},
		"a listed file that is gone": {host.Pi, both(writes("HOME/settings.json", `{"extensions": ["own/gate.ts"]}`), writes("HOME/own/gate.ts", "")), removes("HOME/own/gate.ts"), "gate.ts is gone"},
		"a local package's script":   {host.Pi, both(writes("PROJECT/.pi/settings.json", `{"packages": ["../guard"]}`), writes("PROJECT/guard/extensions/gate.ts", "")), removes("PROJECT/guard/extensions/gate.ts"), "gate.ts is gone"},
		"a newer package":            {host.Pi, writes("HOME/settings.json", `{"packages": ["npm:@me/gate@1"]}`), writes("HOME/settings.json", `{"packages": ["npm:@me/gate@2"]}`), passes},
		"a link to a newer one":      {host.Pi, linksTo("HOME/store/1.ts"), linksTo("HOME/store/2.ts"), passes},
		"a -e in the project":        {host.Pi, nothing, func(o *opening) { o.args = "-e " + o.write("PROJECT/gate.ts", "") }, passes},
		"no extensions":              {host.Pi, installed, typed("-ne"), "gate.index.ts is not loaded"},
		"one that is off":            {host.Pi, installed, writes("HOME/settings.json", `{"extensions": ["-extensions/gate/index.ts"]}`), "gate.index.ts is not loaded"},
		"an updated one":             {host.Pi, installed, writes("HOME/extensions/gate/index.ts", "newer"), passes},
		"a removed package":          {host.Pi, packages, writes("HOME/settings.json", `{}`), "^{ the extension npm:gate is gone }$"},
		"a filtered package":         {host.Pi, packages, writes("HOME/settings.json", `{"packages": [{"source": "npm:gate", "extensions": []}]}`), "npm:gate has changed"},
		"one that OMP skipped":       {host.OMP, func(o *opening) { o.live.Extensions = []string{o.write("HOME/gate.ts", ""), "<a>"} }, func(o *opening) { o.live.Extensions = []string{"<b>"} }, "^{the extension [^;]*gate.ts is not loaded  }$"},
		"pi-valet from elsewhere": {host.Pi, func(o *opening) {
			o.args = "-e " + filepath.Dir(o.write("HOME/checkout/package.json", `{"name": "pi-valet"}`))
		},
			func(o *opening) { o.args = ""; o.write("HOME/extensions/pi-valet/index.ts", "") }, passes},
	} {
		t.Run(name, func(t *testing.T) {
			o := newOpening(t, c.kind)
			c.before(o)
			had := o.conditions()
			c.after(o)
			hosttest.Expect(t, Check(Turn{Kind: c.kind, Conditions: had}, o.conditions()), c.want)
		})
	}
}

func TestTheRecordHasNoSecret(t *testing.T) {
	o := newOpening(t, host.Pi)
	o.write("HOME/settings.json", `{"packages": ["git:https://me:hunter2hunter2@example.com/gate"]}`)
	o.args = "--service-token=swordfish"
	hosttest.Expect(t, *o.conditions().Guards, "--service-token", "example.com/gate", "!hunter2|swordfish")
}

func TestUsersAndOlderRecords(t *testing.T) {
	sessiontest.NewHome(t)
	as := func(user int) record.Conditions {
		return record.Conditions{Place: &record.Place{Dir: "/project", User: user}}
	}
	hosttest.Expect(t, Check(Turn{Conditions: as(1000)}, as(0)), "as root, not as user 1000")
	hosttest.Expect(t, Check(Turn{Conditions: as(1000)}, as(1001)), "as user 1001")
	hosttest.Expect(t, Check(Turn{Conditions: as(0)}, as(1000)), passes)

	o := newOpening(t, host.Pi)
	older := record.Conditions{Guards: &record.Guards{Tools: o.live.Tools, Args: []string{"--extension", "/gone/pi-valet"}}}
	hosttest.Expect(t, Check(Turn{Kind: host.Pi, Conditions: older}, o.conditions()), passes)
	older.Guards.Args[1] = "/gate.ts"
	hosttest.Expect(t, Check(Turn{Kind: host.Pi, Conditions: older}, o.conditions()), "without --extension .gate.ts")
	hosttest.Expect(t, Check(Turn{Kind: host.Pi, Conditions: older}, as(0)), "does not tell")
}

func TestOneFileOfASessionRunsItsTurnOnce(t *testing.T) {
	sessiontest.NewHome(t)
	s := hosttest.NewSession(t, t.TempDir())
	turn := Turn{SessionID: s.ID, FailureID: s.Stop().FailureID}
	check := func(file string) any {
		turn.Copies = CopiesBeside(file, s.ID)
		return Check(turn, record.Conditions{Place: PlaceOf(s.Cwd, file)})
	}
	copied := s
	copied.Path = strings.TrimSuffix(s.Path, ".jsonl") + " (conflicted copy).jsonl"
	sessiontest.Write(t, copied.Path, sessiontest.Content(t, s.Path))
	hosttest.Expect(t, check(s.Path), passes)
	hosttest.Expect(t, check(copied.Path), "may be a copy")

	turn.Place = PlaceOf(s.Cwd, copied.Path)
	hosttest.Expect(t, check(copied.Path), passes)
	hosttest.Expect(t, check(s.Path), "may be a copy")
	s.AddReply(hosttest.Codex, "stop", "Done")
	hosttest.Expect(t, check(copied.Path), "has been run in a copy")

	sessiontest.Must(t, os.Remove(s.Path))
	hosttest.Expect(t, check(copied.Path), passes)
	hosttest.Expect(t, check(s.Path), syscall.ENOENT.Error())
	waitlist.MarkDealtWith(s.ID, turn.FailureID)
	hosttest.Expect(t, check(copied.Path), "could not be saved")
	turn.MayRunTwice = true
	hosttest.Expect(t, check(copied.Path), passes)
}
