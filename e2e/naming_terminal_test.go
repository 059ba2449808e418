package e2e

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
	"github.com/pi-valet/pi-valet/internal/host/herdr/herdrtest"
)

// pane is a host's terminal inside Herdr, whose sidebar shows the session's name.
type pane struct {
	*harness.Terminal
	world *harness.World
	herdr *herdrtest.Server
}

func startInHerdr(t *testing.T, w *harness.World, options ...harness.Option) pane {
	herdr := herdrtest.Start(t)
	return pane{w.StartTerminal(append(options, harness.Env(herdr.Env()...))...), w, herdr}
}

func (p pane) awaitName(name string) {
	p.world.Await("Herdr to show "+name, func() bool { return p.herdr.State().Name == name })
}

// run submits a request, and waits until its run has settled. Input before that would be queued.
func (p pane) run(request, reply string) {
	settled := func() int { return strings.Count(p.world.Log(), `"method":"Settled"`) }
	before := settled()
	p.world.Provider.Queue(fake.Text(reply))
	p.Submit(request)
	p.Await("the run to settle", func() bool { return settled() > before })
}

// command presses Enter until the answer shows, since a first one may only accept a completion.
func (p pane) command(name, answer string) {
	p.Type(name)
	p.Await("the answer "+answer, func() bool {
		p.Press(harness.Enter)
		return strings.Contains(p.Screen(), answer)
	})
}

func TestNamingShortInATerminalInsideHerdr(t *testing.T) {
	inEachWorld(t, harness.Codex, func(t *testing.T, w *harness.World) {
		w.NamingConfig(`{"style": "short"}`)
		addReviewers(w)
		var asked atomic.Int32
		w.Provider.AnswerTitles(func(fake.Request) fake.Reply {
			return fake.Text([]string{"login timeout fix", "登录超时与缓存", "cookie handling fix"}[min(asked.Add(1)-1, 2)])
		})
		p := startInHerdr(t, w)

		p.run("Fix the login timeout", "First reply")
		p.awaitName("login timeout fix")
		p.AwaitScreen("Session named: login timeout fix")
		w.NamingConfig(`{"style": "short", "nameLanguage": "zh"}`)
		p.run("/inspect the cache layer", "Second reply")
		p.command("/session-name-status", "after the next run")
		expectTitleRequests(t, w, 1)
		p.run("And the cookies", "Third reply")
		p.awaitName("登录超时与缓存")
		digest := w.Provider.Requests(fake.Title)[1].Texts(fake.User)[0]
		expectText(t, "the digest", digest, w.Project, "Fix the login timeout", "the cache layer", "And the cookies", "Third reply")
		expectAbsent(t, "the digest", digest, "BODY", "Second reply")

		w.NamingConfig(`{"style": "short"}`)
		p.Submit(map[string]string{"pi": "/name", "omp": "/rename"}[w.Host.Command()] + " My own name")
		p.awaitName("My own name")
		p.run("A fourth request", "Fourth reply")
		p.run("A fifth request", "Fifth reply")
		p.command("/session-name-status", "you chose this name")
		expectTitleRequests(t, w, 2)

		p.Submit("/auto-rename about cookies")
		p.awaitName("cookie handling fix")
		p.command("/session-name-undo", "Restored and locked: My own name")
		p.awaitName("My own name")
		expect(t, "requests by the host's titler", len(w.Provider.Requests(fake.HostTitle)), 0)

		// A child inherits the pane's variables.
		reports := len(p.herdr.History())
		w.Print("Fix the logout", harness.Env(p.herdr.Env()...))
		expect(t, "reports after a child's run", len(p.herdr.History()), reports)

		files := w.SessionFiles()
		named := files[slices.IndexFunc(files, func(f harness.SessionFile) bool { return f.Name() == "My own name" })]
		p.Close()
		p.awaitName("")

		p = startInHerdr(t, w, harness.Open(named))
		p.awaitName("My own name")
		p.command("/new", "New session started")
		p.awaitName("")
	})
}

func TestNamingTakesTurnsWithOMPsTitler(t *testing.T) {
	t.Parallel()
	w := harness.NewWorld(t, harness.OMP, harness.Claude)
	w.NamingConfig(`{"enabled": false}`)
	p := startInHerdr(t, w)
	p.command("/session-name-status", `"enabled" is false`)
	p.run("Fix the login timeout in the session store", "First reply")
	w.Await("OMP's title", func() bool { return p.herdr.State().Name != "" })
	byHost := len(w.Provider.Requests(fake.HostTitle))
	if byHost == 0 {
		t.Fatal("OMP's titler did not run while naming was off")
	}
	expectTitleRequests(t, w, 0)

	// Its title is automatic, so ours may replace it.
	w.NamingConfig(nameEveryRun)
	p.run("Carry on with the timeout", "Second reply")
	p.awaitName("Login timeout")

	p.command("/new", "New session started")
	p.awaitName("")
	p.run("Fix the login timeout in the session store", "Third reply")
	p.awaitName("Login timeout")
	expect(t, "requests by the host's titler", len(w.Provider.Requests(fake.HostTitle)), byHost)
}
