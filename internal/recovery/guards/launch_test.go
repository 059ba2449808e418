package guards

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/host/hosttest"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

var model = protocol.Model{Provider: "p", ID: "m"}

func recorded(change func(*record.Guards)) *record.Guards {
	g := &record.Guards{Provider: "p", Model: "m", Tools: []string{"read", "grep"}}
	change(g)
	return g
}

func launch(kind host.Kind, recorded *record.Guards, given string) (Launch, error) {
	return NewLaunch(kind, recorded, model, host.ParseArgs(kind, strings.Fields(given), ""), false)
}

func TestTheCommandLineRestoresOrRefuses(t *testing.T) {
	here, _ := os.Getwd()
	gone := filepath.Join(here, "gone.ts")
	plain := recorded(func(*record.Guards) {})
	withKey := recorded(func(g *record.Guards) { g.Withheld = []string{"--api-key", "--sandbox"} })
	withArgs := func(args ...string) *record.Guards { return recorded(func(g *record.Guards) { g.Args = args }) }
	asking := func(g *record.Guards) *record.Guards {
		g.ApprovalMode = "write"
		return g
	}
	for _, c := range []struct {
		name        string
		kind        host.Kind
		recorded    *record.Guards
		given, want string
	}{
		{"tools and model", host.Pi, plain, "", "--model p/m --tools read,grep"},
		{"no tools", host.OMP, asking(recorded(func(g *record.Guards) { g.Tools = nil })), "", "--model p/m --approval-mode write --tools "},
		{"distrust", host.Pi, recorded(func(g *record.Guards) { g.Trusted = new(false) }), "", "--model p/m --tools read,grep --no-approve"},
		{"overruled", host.Pi, recorded(func(g *record.Guards) { g.Trusted = new(false) }), "-a -t bash --model q/n", "--approve --tools bash --model q/n"},
		{"a pi-valet that is gone", host.Pi, withArgs("-e", filepath.Join(here, "gone", "pi-valet")), "", "--model p/m --tools read,grep"},
		{"one more extension", host.Pi, withArgs("-e", here), "-e npm:x", "--model p/m --tools read,grep --extension " + here + " --extension npm:x"},
		{"a replaced extension", host.Pi, withArgs("-e", gone), "-e npm:x", "--model p/m --tools read,grep --extension npm:x"},
		{"a record that would add a prompt or lift a guard", host.Pi, withArgs("--approve", "-p", "hello"), "", "--model p/m --tools read,grep"},
		{"a prompt that starts with a slash", host.OMP, asking(withArgs("--append-system-prompt", "/no_think")), "", "--model p/m --approval-mode write --append-system-prompt /no_think"},
		{"OMP's tools as they were typed", host.OMP, asking(withArgs("--tools", "read")), "", "--model p/m --approval-mode write --tools read"},
		{"withheld and given", host.Pi, withKey, "--api-key k --sandbox", "--model p/m --tools read,grep --api-key k --sandbox"},
		{"no approval mode on record, but given", host.OMP, plain, "--approval-mode write", "--model p/m --approval-mode write"},
		{"no record, all stated", host.OMP, nil, "--no-tools --yolo", "--model p/m --yolo --tools "},

		{"a missing extension", host.Pi, withArgs("-e", gone), "", "refused: which is gone"},
		{"a missing prompt file", host.Pi, withArgs("--append-system-prompt", gone), "", "refused: which is gone"},
		{"plan mode", host.OMP, asking(recorded(func(g *record.Guards) { g.Planning = true })), "", "refused: plan mode"},
		{"withheld", host.Pi, withKey, "--api-key k", "refused: -- --sandbox"},
		{"no record", host.Pi, nil, "-e npm:x", "refused: -- --tools"},
		{"no record, no approval mode", host.OMP, nil, "--tools read", "refused: --approval-mode"},
		{"no approval mode on record", host.OMP, plain, "", "refused: -- --approval-mode always-ask"},
		{"another session", host.Pi, plain, "-c", "refused: --continue cannot"},
	} {
		g, err := launch(c.kind, c.recorded, c.given)
		if reason, refused := strings.CutPrefix(c.want, "refused: "); refused {
			if err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("%s: got %v, want a refusal with %q", c.name, err, reason)
			}
		} else if got := strings.Join(g.CommandLine().Words(), " "); err != nil || got != c.want {
			t.Errorf("%s: got %q and %v, want %q", c.name, got, err, c.want)
		}
	}
}

func TestAHostThatFellBackOnAnotherModelIsRefused(t *testing.T) {
	opened := protocol.Opened{Using: protocol.Using{Model: protocol.Model{Provider: "p", ID: "m-2"}}}
	for given, isRefused := range map[string]bool{"": true, "--model q/n": false} {
		l, _ := launch(host.Pi, recorded(func(*record.Guards) {}), given)
		if err := l.Obeyed(opened); (err != nil) != isRefused {
			t.Errorf("given %q: %v", given, err)
		}
	}
}

func TestTheUserOverrulesOnlyWhatTheyName(t *testing.T) {
	place := &record.Place{Dir: "/project", Branch: "feature"}
	had := record.Conditions{Place: place, Guards: recorded(func(g *record.Guards) { g.Trusted, g.ApprovalMode = new(false), "always-ask" })}
	now := record.Conditions{
		Place:  &record.Place{Dir: "/project", Branch: "main"},
		Guards: recorded(func(g *record.Guards) { g.Tools, g.Trusted, g.ApprovalMode = []string{"bash"}, new(true), "yolo" }),
	}
	for given, left := range map[string][]string{
		"": {"bash", "yolo", "trusted", "main"}, "--tools bash": {"!bash", "yolo", "trusted", "main"},
		"--yolo": {"bash", "!yolo", "trusted", "main"}, "--approve": {"bash", "yolo", "!trusted", "main"},
	} {
		l, _ := launch(host.OMP, had.Guards, given)
		hosttest.Expect(t, Check(Turn{Kind: host.OMP, Conditions: l.Granted(had, now)}, now), left...)
	}
	had.Guards.Withheld, had.Guards.Planning = []string{"--read-only"}, true
	anyway, err := NewLaunch(host.OMP, had.Guards, model, nil, true)
	hosttest.Expect(t, []any{err, Check(Turn{Kind: host.OMP, Conditions: anyway.Granted(had, now)}, now)}, `^\[<nil> {  }]$`)
}

func TestAHostThatDoesNotTellItsPermissionsIsRefused(t *testing.T) {
	lacking := []protocol.Missing{{Call: "settings.get", Ability: protocol.ReadPermissions}}
	read := []string{"read"}
	for _, c := range []struct {
		kind           host.Kind
		live           protocol.Guards
		missing        []protocol.Missing
		given, refusal string
	}{
		{host.OMP, protocol.Guards{Tools: read}, nil, "", "-- --approval-mode always-ask"},
		{host.OMP, protocol.Guards{Tools: read, ApprovalMode: "yolo"}, lacking, "", "-- --approval-mode always-ask"},
		{host.OMP, protocol.Guards{Tools: read}, lacking, "--approval-mode write", ""},
		{host.OMP, protocol.Guards{Tools: read}, lacking, "--approval-mode ask", `no approval mode "ask"`},
		{host.OMP, protocol.Guards{Tools: read, ApprovalMode: "yolo"}, nil, "--approval-mode ask", `no approval mode "ask"`},
		{host.OMP, protocol.Guards{Tools: read, ApprovalMode: "newer"}, nil, "--approval-mode newer", ""},
		{host.Pi, protocol.Guards{}, lacking, "", "-- --tools"},
		{host.Pi, protocol.Guards{}, lacking, "--tools read", ""},
	} {
		g, _ := launch(c.kind, recorded(func(g *record.Guards) {
			if c.kind == host.OMP {
				g.ApprovalMode = "yolo"
			}
		}), c.given)
		err := g.Obeyed(protocol.Opened{Using: protocol.Using{Model: model}, Guards: c.live, Missing: c.missing})
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestAPersonsHostGetsTheGuardsThatWereTyped(t *testing.T) {
	onRecord := recorded(func(g *record.Guards) {
		g.ApprovalMode, g.Args = "always-ask", []string{"--tools", "read", "--max-time", "60", "--no-skills"}
	})
	got := strings.Join(ArgsForPerson(host.OMP, onRecord), " ")
	if want := "--approval-mode always-ask --tools read --no-skills"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPersonsHostAsksIfTheApprovalModeIsUnknown(t *testing.T) {
	got := strings.Join(ArgsForPerson(host.OMP, recorded(func(*record.Guards) {})), " ")
	if want := "--approval-mode always-ask"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
