//go:build unix

package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"

	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/session/lease"
	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

// terminal runs pi-valet on a screen.
type terminal struct {
	t    *testing.T
	cmd  *exec.Cmd
	keys *os.File

	mu     sync.Mutex
	screen *vt.Emulator
	raw    strings.Builder
}

func (term *terminal) Write(p []byte) (int, error) {
	term.mu.Lock()
	defer term.mu.Unlock()
	term.raw.Write(p)
	return term.screen.Write(p)
}

func startInTerminal(t *testing.T, env []string, args ...string) *terminal {
	return startOnScreen(t, 80, env, args...)
}

func startOnScreen(t *testing.T, columns int, env []string, args ...string) *terminal {
	home := os.Getenv("HOME")
	term := &terminal{t: t, cmd: exec.Command("pi-valet", args...), screen: vt.NewEmulator(columns, 24)}
	term.cmd.Dir = filepath.Join(home, "shop")
	term.cmd.Env = append(env, "HOME="+home, "PATH="+filepath.Join(home, "bin")+":/bin", "TERM=xterm-256color", "TZ=UTC")
	var err error
	if term.keys, err = pty.StartWithSize(term.cmd, &pty.Winsize{Cols: uint16(columns), Rows: 24}); err != nil {
		t.Fatal(err)
	}
	go func() { _, _ = io.Copy(term, term.keys) }()
	go func() { _, _ = io.Copy(io.Discard, term.screen) }() // Like some terminals, it answers no query.
	t.Cleanup(func() {
		_ = term.cmd.Process.Kill()
		_ = term.cmd.Wait()
		term.keys.Close()
	})
	return term
}

func (term *terminal) press(keys string) {
	if _, err := term.keys.WriteString(keys); err != nil {
		term.t.Fatal(err)
	}
}

// shows waits until the screen matches a pattern, and returns all that was sent to it.
func (term *terminal) shows(pattern string) string {
	term.t.Helper()
	want := regexp.MustCompile("(?m)" + pattern)
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		term.mu.Lock()
		screen, raw := term.screen.String(), term.raw.String()
		term.mu.Unlock()
		if want.MatchString(screen) {
			return raw
		}
		if time.Now().After(deadline) {
			term.t.Fatalf("no %q on the screen:\n%s", pattern, screen)
		}
	}
}

func (term *terminal) exitCode() int {
	_ = term.cmd.Wait()
	return term.cmd.ProcessState.ExitCode()
}

// homeWithSessions has a waiting OMP session, an open Pi one and an older Pi one, and hosts that say how they were started.
func homeWithSessions(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	header := func(id, dir string) string {
		return fmt.Sprintf(`{"type":"session","id":%q,"cwd":%q}`+"\n", id, filepath.Join(home, dir))
	}
	const fakeHost = "#!/bin/sh\necho \"started ${0##*/} $1 ${2##*/} in ${PWD##*/} profile=$OMP_PROFILE\"\nexit 7\n"
	for i, file := range [][2]string{
		{".omp/profiles/work/agent/sessions/shop/waiting.jsonl", `{"type":"title","title":"` + strings.Repeat("修复登录", 12) + `"}` + "\n" + header("waiting", "shop") +
			`{"type":"message","id":"f","message":{"role":"assistant","stopReason":"error","errorMessage":"usage limit reached"}}
{"type":"custom","customType":"pi-valet-wait","data":{"v":1,"sessionId":"waiting","failureId":"f","resetAt":"2026-03-05T14:05:00Z"}}`},
		{".pi/agent/sessions/shop/busy.jsonl", header("busy", "shop") + `{"type":"message","message":{"role":"user","content":"Tune the cache"}}`},
		{".pi/agent/sessions/gone/old.jsonl", header("old", "gone") + `{"type":"message","message":{"role":"user","content":"Write the docs"}}
{"type":"message","message":{"role":"assistant","content":"Added a \u001b[2Jglossary."}}`},
		{"bin/pi", fakeHost}, {"bin/omp", fakeHost}, {"shop/README", ""},
	} {
		path, changed := filepath.Join(home, file[0]), time.Now().Add(-time.Duration(i+1)*time.Hour)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(file[1]), 0o700), os.Chtimes(path, changed, changed)); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := lease.Open().Acquire(lease.Holder{SessionID: "busy", Process: proc.Of(os.Getpid(), "")}); err != nil {
		t.Fatal(err)
	}
}

func TestTablesOnATerminal(t *testing.T) {
	homeWithSessions(t)
	startInTerminal(t, nil, "ls", "--all").shows(`^ID +HOST +UPDATED +STATE +PROJECT +NAME\nwaiting +omp +1h ago +quota +shop +修复.*…\nbusy +pi +2h ago +open `)

	const excerpt = `^ +Added a glossary\.`
	if raw := startInTerminal(t, nil, "find", "glossary").shows(excerpt); !strings.Contains(raw, "mglossary\x1b[") {
		t.Errorf("nothing is highlighted in %q", raw)
	}
	if raw := startInTerminal(t, []string{"NO_COLOR=1"}, "find", "glossary").shows(excerpt); strings.Contains(raw, "\x1b") {
		t.Errorf("NO_COLOR gave %q", raw)
	}
}

func TestTablesPutTopicsAndPinsFirst(t *testing.T) {
	homeWithFamily(t)
	if code := startInTerminal(t, nil, "pin", "docs").exitCode(); code != 0 {
		t.Fatalf("exit code %d", code)
	}
	startInTerminal(t, nil, "ls", "-a").shows(`NAME\ndocs .* ★ Write the docs\nfork .* ↳ Login timeout · Fix\n`)
	startOnScreen(t, 40, nil, "ls", "-a").shows(`^ID +UPDATED +NAME\n(.*\n)+parent +3h ago +Login timeout · Fix *$`)
	startInTerminal(t, nil, "search", "timeuot", "-n", "1").shows(`^Took "timeuot" to mean "timeout"\.(.*\n)+1 more; -n 0`)
	startInTerminal(t, nil, "search", "timeout login", "fix").shows(`^No session has that exact phrase`)
}

func TestLsSaysWhereTheNearestSessionsAre(t *testing.T) {
	NewHome(t)
	Must(t, os.Mkdir("shop", 0o700))
	for _, dir := range []string{"a/far/away", "shop/web"} {
		Write(t, PiStore+filepath.Base(dir)+".jsonl", inDir(dir, File(filepath.Base(dir))))
	}
	startInTerminal(t, nil, "ls").shows(`^No sessions in this directory\. The nearest are in ~/shop/web \(1\)`)
}

func TestShowUsesThePager(t *testing.T) {
	homeWithFamily(t)
	startInTerminal(t, []string{`PAGER=read -r first; echo "paged: $first"`}, "show", "docs").shows(`^paged: # Write the docs`)
}

func TestSessionCompletions(t *testing.T) {
	homeWithSessions(t)
	if got, _ := completeSessions(nil, nil, "bu"); len(got) != 1 || got[0] != "busy\tTune the cache" {
		t.Errorf("got %q", got)
	}
	for command, want := range map[string]string{"open": "waiting old", "rename": "old", "show": "waiting busy old", "unpin": ""} {
		out, err := exec.Command("pi-valet", "__complete", command, "").Output()
		Must(t, err)
		if got := strings.Join(strings.Fields(regexp.MustCompile(`[\t:].*`).ReplaceAllString(string(out), "")), " "); got != want {
			t.Errorf("%s offers %q", command, got)
		}
	}
}
