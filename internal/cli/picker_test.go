//go:build unix

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/session/index"
	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

const (
	keyDown, keyLeft, keyShiftUp = "\x1b[B", "\x1b[D", "\x1b[1;2A"
	keyCtrlR, keyCtrlT, keyCtrlU = "\x12", "\x14", "\x15"
)

func inDir(dir, file string) string {
	return strings.Replace(file, `"/w"`, Quoted(filepath.Join(os.Getenv("HOME"), dir)), 1)
}

// homeWithFamily has, newest first, a fork, a session of another project, and the fork's long parent.
func homeWithFamily(t *testing.T) {
	NewHome(t)
	Must(t, os.Mkdir("shop", 0o700))
	name := Named("0304｜Fix｜Login timeout")
	parent := []string{User("Fix the login"), Call("edit", `"path":`+Quoted(filepath.Join(os.Getenv("HOME"), "shop", "auth.go")))}
	for i := range 30 {
		parent = append(parent, strings.Replace(Reply(fmt.Sprint("Step ", i)), `"role"`, `"model":"sonnet","role"`, 1))
	}
	for i, s := range [][2]string{
		{"fork", strings.Replace(inDir("shop", File("fork", User("Fix the login"), User("Try cookies"), name)), `"cwd"`, `"parentSession":"/old/parent.jsonl","cwd"`, 1)},
		{"docs", inDir("site", File("docs", User("Write the docs")))},
		{"parent", inDir("shop", File("parent", append(parent, name)...))},
	} {
		path, changed := PiStore+s[0]+".jsonl", time.Now().Add(-time.Duration(i+1)*time.Hour)
		Write(t, path, s[1])
		Must(t, os.Chtimes(path, changed, changed))
	}
}

func TestPickerOpensASessionInItsHost(t *testing.T) {
	homeWithSessions(t)
	term := startInTerminal(t, nil)
	term.shows(`^❯ ! 修复登录.*… +shop +omp +1h ago\n  ● Tune the cache +shop +pi +2h ago\n +Write the docs`)
	term.shows(`^! quota.*, resumes only if opened`)
	term.press("GLOSSARY")
	term.shows(`1/3\n.*\n❯ +Write the docs(.*\n)+Assistant *\nAdded a glossary\.`)
	term.press("xyz")
	term.shows(`No session has any`)
	term.press(keyCtrlU + `"docs glossary`)
	term.shows(`No session has that exact phrase`)
	term.press(keyCtrlU + "录x\x7f" + keyLeft + "登")
	term.shows(`^> 登录 +all 1/3`)
	term.press("\r")
	term.shows(`started omp --resume waiting.jsonl in shop profile=work`)
	if code := term.exitCode(); code != 7 {
		t.Errorf("exit code %d is not the host's", code)
	}
}

func TestPickerAsksBeforeOpeningASessionTwice(t *testing.T) {
	homeWithSessions(t)
	term := startInTerminal(t, nil)
	term.shows(`3/3`)
	term.press(keyDown + "\r")
	term.shows(`^Open elsewhere`)
	term.press("\r")
	term.shows(`started pi --session busy.jsonl in shop`)
}

func TestPickerHandsOverASessionWhoseDirectoryIsGone(t *testing.T) {
	homeWithSessions(t)
	term := startInTerminal(t, nil)
	term.shows(`3/3`)
	term.press("glossary\r")
	term.shows(`The session's directory, ~/gone, is gone(.*\n)+started pi --session old.jsonl in shop`)
}

func TestPickerQuits(t *testing.T) {
	homeWithSessions(t)
	for _, key := range []string{"\x1b", "\x03"} {
		term := startInTerminal(t, nil)
		term.shows(`3/3`)
		term.press(key)
		if code := term.exitCode(); code != 0 {
			t.Errorf("%q: exit code %d", key, code)
		}
	}
}

func TestPickerShowsForksScopesAndThePreview(t *testing.T) {
	homeWithFamily(t)
	term := startInTerminal(t, nil)
	term.shows(`^ +Login timeout · Fix +shop.*\n❯ +↳ Try cookies +shop.*\n +Write the docs`)
	term.press("\t")
	term.shows(`shop 2/3`)
	term.press("step")
	term.shows(`shop 1/3(.*\n)+done · [\d-]{10} · pi · sonnet · \d kB · 1 request · ~/shop *\nChanged 1 file: auth\.go`)
	term.press(keyCtrlU + "paren")
	term.shows(`shop 1/3(.*\n)+Step 29`)
	term.press(strings.Repeat(keyShiftUp, 12))
	term.shows(`^You *\nFix the login *\nAssistant *\n  ▸ edit auth\.go`)
}

func TestPickerRenamesAndPins(t *testing.T) {
	homeWithFamily(t)
	term := startInTerminal(t, nil, "open", "write", "docs")
	term.shows(`^> write docs +all 1/3`)
	term.press(keyCtrlR + "\r")
	term.shows(`^Not renamed: the name is empty`)
	term.press(keyCtrlR + "Manual\r" + keyCtrlT + keyCtrlU)
	term.shows(`3/3\n.*\n❯ +★ Manual (.*\n)+.*\^t unpin`)
	if s, err := index.Resolve("docs"); err != nil || s.Name != "Manual" || !s.Pinned {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestThePickerRenamesFromTheNameInTheFile(t *testing.T) {
	homeWithFamily(t)
	const name = "Rotate " + madeUpKey
	Write(t, PiStore+"a.jsonl", File("rotation", User("Rotate it"), Named(name)))
	term := startInTerminal(t, nil, "open", "rotate", "it")
	term.shows(`Rotate \[redacted\]`)
	term.press(keyCtrlR + " now\r")
	term.shows(`❯.* Rotate \[redacted\] now`)
	s, err := index.Resolve("rotation")
	Must(t, err)
	if file, err := transcript.ReadFile(s.Path); err != nil || file.Name != name+" now" {
		t.Errorf("got %+v, %v", file, err)
	}
}

func TestPickerFitsAnyWidthWithoutColour(t *testing.T) {
	homeWithFamily(t)
	colour := regexp.MustCompile(`\x1b\[(\d*;)*(3[0-8]|9\d)(;\d*)*m`)
	for _, columns := range []int{40, 60, 119, 120, 200} {
		for _, env := range [][]string{nil, {"NO_COLOR=1"}} {
			// A line that was too long would lose its end.
			raw := startOnScreen(t, columns, env, "open", "login").shows(`all 2/3\n(.*\n)+.*Login.* 3h ago(.*\n)+.*Fix the login(.*\n)+.*esc quit`)
			if colour.MatchString(raw) != (env == nil) {
				t.Errorf("%d columns with %q: %q", columns, env, raw)
			}
		}
	}
}

func TestOpenTellsASessionFromWords(t *testing.T) {
	homeWithSessions(t)
	startInTerminal(t, nil, "open", "waiting").shows(`started omp --resume waiting.jsonl`)
	startInTerminal(t, nil, "open", "wai").shows(`^> wai `)
	startInTerminal(t, nil, "open", "src/cache.go").shows(`^> src/cache\.go `)
	startInTerminal(t, nil, "open", "lost.jsonl").shows(`no such file`)
	startInTerminal(t, nil, "open", "busy").shows(`"Tune the cache" is open already`)
	startInTerminal(t, nil, "open", "busy", "--force").shows(`started pi --session busy.jsonl`)
}
