package headless

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/host/hosttest"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

var must, expect = sessiontest.Must, hosttest.Expect

func TestMain(m *testing.M) { hosttest.Main(m) }

func TestAHostAnswersAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	agent := hosttest.NewAgent(t, hosttest.Script{})
	s := hosttest.NewSession(t, agent.Dir)
	s.Stop()
	entries := 0
	count := func(e protocol.Entries) { entries += len(e.Lines) }
	h, err := Start(t.Context(), Options{Kind: host.Pi, AgentDir: agent.Dir, Dir: s.Cwd, Args: host.SessionArgs(host.Pi, s.Path), OnEntries: count})
	must(t, err)
	expect(t, agent.Logged("start"), "--mode rpc -e .*pi-valet --session .*"+s.ID)
	expect(t, []any{h.Hello.HostVersion, h.Opened.SessionID, entries, filepath.Base(h.Opened.Cwd)}, "9.9", s.ID+" 2 ", filepath.Base(s.Cwd))
	if _, err := os.Stat(h.channel.invitation); err == nil {
		t.Error("the invitation is still there for a host that a tool starts")
	}

	if event, err := h.Next(t.Context(), time.Now()); event != nil || err != nil {
		t.Errorf("an idle host gave %v, %v", event, err)
	}
	h.Send(protocol.Identify{})
	if event, err := h.Next(t.Context(), time.Time{}); err != nil || event.(protocol.Identified).Model != hosttest.Codex {
		t.Errorf("the answer is %v, %v", event, err)
	}
	reply, err := h.LastReply()
	must(t, err)
	expect(t, reply, hosttest.Answer)

	h.Send(protocol.Append{CustomType: "last-word"})
	h.Close()
	expect(t, agent.Logged(""), "Append .*last-word", `"abort"`, "exit$")
	if _, err := os.Stat(h.scratch); err == nil {
		t.Error("the scratch folder is still there")
	}
}

func TestAStartThatFailsSaysWhy(t *testing.T) {
	t.Parallel()
	for start, want := range map[hosttest.Start]string{
		hosttest.Crashes:        `pi stopped \(exit status 3\):\nno such call`,
		hosttest.ReportsFault:   "extension failed in pi 9.9: session_start: no such call",
		hosttest.Throws:         "extension threw in session_start: no such call",
		hosttest.TurnsOff:       "extension reports: pi-valet is off: no such call",
		hosttest.SkipsExtension: "extension did not load: Failed to load",
	} {
		t.Run(string(start), func(t *testing.T) {
			t.Parallel()
			agent := hosttest.NewAgent(t, hosttest.Script{Starts: []hosttest.Start{start}, Stderr: "no such call for sk-ant-oat01-" + strings.Repeat("aB3x", 12)})
			_, err := Start(t.Context(), Options{Kind: host.Pi, AgentDir: agent.Dir})
			expect(t, err, want, "!aB3x")
		})
	}
}

func TestAMissingHostIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	_, err := Start(t.Context(), Options{Kind: host.Pi})
	expect(t, err, "cannot find pi: add it to your PATH")
}

func TestAnInterruptedStartEndsTheHost(t *testing.T) {
	t.Parallel()
	agent := hosttest.NewAgent(t, hosttest.Script{Starts: []hosttest.Start{hosttest.SkipsExtension}})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Start(ctx, Options{Kind: host.Pi, AgentDir: agent.Dir})
	expect(t, err, context.Canceled.Error())
	expect(t, agent.Logged("exit"), "exit")
}

func TestDialogsAreDeclined(t *testing.T) {
	t.Parallel()
	agent, titles := hosttest.NewAgent(t, hosttest.Script{Starts: []hosttest.Start{hosttest.Asks}}), make(chan string, 2)
	h, err := Start(t.Context(), Options{Kind: host.Pi, AgentDir: agent.Dir, Declined: func(title string) { titles <- title }})
	must(t, err)
	expect(t, <-titles, "Delete it all")
	expect(t, <-titles, "^form$")
	h.Close()
	expect(t, agent.Logged("rpc"), `"cancelled":true,"id":"dialog"`, `"cancelled":true,"id":"form"`, "!widget")
}

func TestAHostThatDiesIsReportedWithItsExitStatus(t *testing.T) {
	t.Parallel()
	agent := hosttest.NewAgent(t, hosttest.Script{Starts: []hosttest.Start{hosttest.DiesOnEffect}})
	h, err := Start(t.Context(), Options{Kind: host.Pi, AgentDir: agent.Dir})
	must(t, err)
	defer h.Close()
	h.Send(protocol.Identify{})
	_, err = h.Next(t.Context(), time.Time{})
	expect(t, err, "exit status 4|closed its connection")
	_, err = h.LastReply()
	expect(t, err, "exit status 4")
}

func TestBesideATrustedExtensionOursIsTrustedToo(t *testing.T) {
	t.Parallel()
	agent := hosttest.NewAgent(t, hosttest.Script{})
	h, err := Start(t.Context(), Options{Kind: host.OMP, AgentDir: agent.Dir, Args: []string{"--trusted-extension", "guard.ts"}})
	must(t, err)
	h.Close()
	expect(t, agent.Logged("start"), `--trusted-extension \S+index.ts`, "--trusted-extension guard.ts", "! -e ")
}
