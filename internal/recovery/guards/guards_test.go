package guards

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

var model = protocol.Model{Provider: "p", ID: "m"}

func recorded(change func(*record.Guards)) *record.Guards {
	g := &record.Guards{Provider: "p", Model: "m", Tools: []string{"read", "grep"}}
	change(g)
	return g
}

func plan(kind host.Kind, recorded *record.Guards, given string) (Plan, error) {
	return NewPlan(kind, recorded, model, host.ParseArgs(kind, strings.Fields(given), ""))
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
		g, err := plan(c.kind, c.recorded, c.given)
		if reason, refused := strings.CutPrefix(c.want, "refused: "); refused {
			if err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("%s: got %v, want a refusal with %q", c.name, err, reason)
			}
		} else if got := strings.Join(g.CommandLine().Words(), " "); err != nil || got != c.want {
			t.Errorf("%s: got %q and %v, want %q", c.name, got, err, c.want)
		}
	}
}

func TestAHostThatFellBackIsRefused(t *testing.T) {
	onRecord := recorded(func(g *record.Guards) { g.Trusted, g.ApprovalMode = new(true), "always-ask" })
	for _, c := range []struct {
		flag, overruling string
		fallBack         func(*protocol.Opened)
	}{
		{"--model", "--model q/n", func(o *protocol.Opened) { o.Model.ID = "m-2" }},
		{"--tools read,bash", "--tools read,bash", func(o *protocol.Opened) { o.Guards.Tools = []string{"read", "bash"} }},
		{"--approve", "--no-approve", func(o *protocol.Opened) { o.Guards.Trusted = new(false) }},
		{"--approval-mode", "--yolo", func(o *protocol.Opened) { o.Guards.ApprovalMode = "yolo" }},
	} {
		opened := protocol.Opened{Using: protocol.Using{Model: model}, Guards: protocol.Guards{Tools: []string{"read"}, ApprovalMode: "always-ask"}}
		strict, _ := plan(host.OMP, onRecord, "")
		if err := strict.Verify(opened); err != nil {
			t.Fatalf("a host with fewer tools was refused: %v", err)
		}
		c.fallBack(&opened)
		if err := strict.Verify(opened); err == nil || !strings.Contains(err.Error(), "-- "+c.flag) {
			t.Errorf("got %v, want a refusal that names %s", err, c.flag)
		}
		overruled, _ := plan(host.OMP, onRecord, c.overruling)
		if err := overruled.Verify(opened); err != nil {
			t.Errorf("refused despite %s: %v", c.overruling, err)
		}
	}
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
		g, _ := plan(c.kind, recorded(func(g *record.Guards) {
			if c.kind == host.OMP {
				g.ApprovalMode = "yolo"
			}
		}), c.given)
		err := g.Verify(protocol.Opened{Using: protocol.Using{Model: model}, Guards: c.live, Missing: c.missing})
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestCheckForeseesARefusal(t *testing.T) {
	here := t.TempDir()
	wait := &record.Wait{Guards: recorded(func(*record.Guards) {})}
	for want, s := range map[string]index.Session{
		"":              {Host: host.Pi, Cwd: here, Wait: wait},
		"is gone":       {Host: host.Pi, Cwd: filepath.Join(here, "gone"), Wait: wait},
		"no record":     {Host: host.Pi, Cwd: here},
		"approval mode": {Host: host.OMP, Cwd: here, Wait: wait},
	} {
		if err := Check(s); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAPersonsHostGetsTheGuardsThatWereTyped(t *testing.T) {
	onRecord := recorded(func(g *record.Guards) {
		g.ApprovalMode, g.Args = "always-ask", []string{"--tools", "read", "--max-time", "60", "--no-skills"}
	})
	got := strings.Join(Words(index.Session{Host: host.OMP, Wait: &record.Wait{Guards: onRecord}}), " ")
	if want := "--approval-mode always-ask --tools read --no-skills"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPersonsHostAsksIfTheApprovalModeIsUnknown(t *testing.T) {
	got := strings.Join(Words(index.Session{Host: host.OMP, Wait: &record.Wait{Guards: recorded(func(*record.Guards) {})}}), " ")
	if want := "--approval-mode always-ask"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
