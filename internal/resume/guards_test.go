package resume

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pi-valet/pi-valet/internal/catalog"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/saved"
)

var model = protocol.Model{Provider: "p", ID: "m"}

func recorded(change func(*saved.Guards)) *saved.Guards {
	g := &saved.Guards{Provider: "p", Model: "m", Tools: []string{"read", "grep"}}
	change(g)
	return g
}

func plan(kind host.Kind, record *saved.Guards, given string) (guards, error) {
	return planGuards(kind, record, model, host.ParseArgs(kind, strings.Fields(given), ""))
}

func TestTheCommandLineRestoresOrRefuses(t *testing.T) {
	here, _ := os.Getwd()
	gone := filepath.Join(here, "gone.ts")
	plain := recorded(func(*saved.Guards) {})
	withKey := recorded(func(g *saved.Guards) { g.Withheld = []string{"--api-key", "--sandbox"} })
	withArgs := func(args ...string) *saved.Guards { return recorded(func(g *saved.Guards) { g.Args = args }) }
	for _, c := range []struct {
		name        string
		kind        host.Kind
		record      *saved.Guards
		given, want string
	}{
		{"tools and model", host.Pi, plain, "", "--model p/m --tools read,grep"},
		{"no tools", host.OMP, recorded(func(g *saved.Guards) { g.Tools = nil }), "", "--model p/m --no-tools"},
		{"distrust", host.Pi, recorded(func(g *saved.Guards) { g.Trusted = new(false) }), "", "--model p/m --tools read,grep --no-approve"},
		{"overruled", host.Pi, recorded(func(g *saved.Guards) { g.Trusted = new(false) }), "-a -t bash --model q/n", "--approve --tools bash --model q/n"},
		{"one more extension", host.Pi, withArgs("-e", here), "-e npm:x", "--model p/m --tools read,grep --extension " + here + " --extension npm:x"},
		{"a replaced extension", host.Pi, withArgs("-e", gone), "-e npm:x", "--model p/m --tools read,grep --extension npm:x"},
		{"a record that would add a prompt or lift a guard", host.Pi, withArgs("--approve", "-p", "hello"), "", "--model p/m --tools read,grep"},
		{"a prompt that starts with a slash", host.OMP, withArgs("--append-system-prompt", "/no_think"), "", "--model p/m --append-system-prompt /no_think"},
		{"OMP's tools as they were typed", host.OMP, withArgs("--tools", "read"), "", "--model p/m --tools read"},
		{"withheld and given", host.Pi, withKey, "--api-key k --sandbox", "--model p/m --tools read,grep --api-key k --sandbox"},
		{"no record, all stated", host.OMP, nil, "--no-tools --yolo", "--model p/m --no-tools --yolo"},

		{"a missing extension", host.Pi, withArgs("-e", gone), "", "refused: which is gone"},
		{"a missing prompt file", host.Pi, withArgs("--append-system-prompt", gone), "", "refused: which is gone"},
		{"plan mode", host.OMP, recorded(func(g *saved.Guards) { g.Planning = true }), "", "refused: plan mode"},
		{"withheld", host.Pi, withKey, "--api-key k", "refused: -- --sandbox"},
		{"no record", host.Pi, nil, "-e npm:x", "refused: -- --tools"},
		{"no record, no approval mode", host.OMP, nil, "--tools read", "refused: --approval-mode"},
		{"another session", host.Pi, plain, "-c", "refused: --continue cannot"},
	} {
		g, err := plan(c.kind, c.record, c.given)
		if reason, refused := strings.CutPrefix(c.want, "refused: "); refused {
			if err == nil || !strings.Contains(err.Error(), reason) {
				t.Errorf("%s: got %v, want a refusal with %q", c.name, err, reason)
			}
		} else if got := strings.Join(g.args().Words(), " "); err != nil || got != c.want {
			t.Errorf("%s: got %q and %v, want %q", c.name, got, err, c.want)
		}
	}
}

func TestAHostThatFellBackIsRefused(t *testing.T) {
	record := recorded(func(g *saved.Guards) { g.Trusted, g.ApprovalMode = new(true), "always-ask" })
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
		strict, _ := plan(host.OMP, record, "")
		if err := strict.verify(opened); err != nil {
			t.Fatalf("a host with fewer tools was refused: %v", err)
		}
		c.fallBack(&opened)
		if err := strict.verify(opened); err == nil || !strings.Contains(err.Error(), "-- "+c.flag) {
			t.Errorf("got %v, want a refusal that names %s", err, c.flag)
		}
		overruled, _ := plan(host.OMP, record, c.overruling)
		if err := overruled.verify(opened); err != nil {
			t.Errorf("refused despite %s: %v", c.overruling, err)
		}
	}
}

func TestAPersonsHostGetsTheGuardsThatWereTyped(t *testing.T) {
	record := recorded(func(g *saved.Guards) {
		g.ApprovalMode, g.Args = "always-ask", []string{"--tools", "read", "--max-time", "60", "--no-skills"}
	})
	got := strings.Join(Words(catalog.Session{Host: host.OMP, Wait: &saved.Wait{Guards: record}}), " ")
	if want := "--approval-mode always-ask --tools read --no-skills"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
