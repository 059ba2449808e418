package alert

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

// self is the test binary, which its first argument turns into one of the programs in TestMain.
var self, _ = os.Executable()

func TestMain(m *testing.M) {
	switch strings.Join(os.Args[1:min(2, len(os.Args))], "") {
	case "write": // FILE ARGUMENT...
		_ = os.WriteFile(os.Args[2], []byte(strings.Join(os.Args[3:], "|")), 0o600)
	case "fail":
		os.Exit(1)
	case "sleep":
		time.Sleep(10 * time.Minute)
	default:
		m.Run()
	}
}

func TestSequence(t *testing.T) {
	for _, c := range []struct{ kitty, tmux, want string }{
		{"", "", "\x1b]9;pi-valet: Done\x1b\\\a"},
		{"1", "", "\x1b]99;;pi-valet: Done\x1b\\\a"},
		{"", "on", "\x1bPtmux;\x1b\x1b]9;pi-valet: Done\x1b\x1b\\\x1b\\\a"},
	} {
		t.Setenv("KITTY_WINDOW_ID", c.kitty)
		t.Setenv("TMUX", c.tmux)
		if got := Sequence("Done"); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
		// A session's name is part of the message, and must not end the sequence.
		if got := Sequence("a\x1b\\\a\n\u009cb"); strings.Count(got, "\x1b") != strings.Count(c.want, "\x1b") || strings.Count(got, "\a") != 1 || strings.ContainsAny(got, "\n\u009c") {
			t.Errorf("control characters got through: %q", got)
		}
	}
}

func run(message string, command ...string) (problem string) {
	c := &Commands{Failed: func(p string) { problem = p }}
	c.Run(command, message)
	c.Wait()
	return problem
}

func TestTheMessageIsOneArgumentThatNoShellReads(t *testing.T) {
	const message = `Done; $(exit 1) "a b" * > c`
	told := filepath.Join(t.TempDir(), "told")
	if problem := run(message, self, "write", told, "$HOME"); problem != "" {
		t.Fatal(problem)
	}
	if got := sessiontest.Content(t, told); got != "$HOME|"+message {
		t.Errorf("the command got %q", got)
	}
}

func TestAFailedCommandIsReported(t *testing.T) {
	for command, want := range map[string]string{self: "exit status 1", "no-such-notifier": "not found"} {
		if got := run("fail", command); !strings.Contains(got, want) || !strings.Contains(got, "quota-auto-continue.json") {
			t.Errorf("%s: got %q", command, got)
		}
	}
	if got := run("Done"); got != "" {
		t.Errorf("with no command: got %q", got)
	}
}

func TestACommandThatHangsIsStopped(t *testing.T) {
	defer func(usual time.Duration) { commandTimeout = usual }(commandTimeout)
	commandTimeout = 20 * time.Millisecond
	if got := run("Done", self, "sleep"); !strings.Contains(got, "it was stopped after") {
		t.Errorf("got %q", got)
	}
}
