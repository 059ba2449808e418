package backfill

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/usertest"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/mirror"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

var ownModel = protocol.Model{Provider: "anthropic", ID: "own"}

// scriptedHost answers title requests from a script, whose last line repeats. "error: TEXT" fails,
// "hang" never answers, and "no model" is a model that the host lacks.
type scriptedHost struct {
	script  []string
	asked   int
	pending []protocol.Event
	names   []string
}

func (h *scriptedHost) Send(effect protocol.Effect) {
	switch e := effect.(type) {
	case protocol.Complete:
		line := h.script[min(h.asked, len(h.script)-1)]
		h.asked++
		reply := protocol.Completed{ID: e.ID, Model: e.Models[0], Text: line}
		if failure, failed := strings.CutPrefix(line, "error: "); failed {
			reply.Error = failure
		} else if line == "no model" {
			reply = protocol.Completed{ID: e.ID, Error: line}
		}
		if line != "hang" {
			h.pending = append(h.pending, reply)
		}
	case protocol.SetName:
		h.names = append(h.names, e.Name)
		h.pending = append(h.pending, protocol.NameSet{ID: e.ID, Result: "set", SessionName: protocol.SessionName{Name: e.Name}})
	default:
	}
}

func (h *scriptedHost) Next(ctx context.Context, wakeAt time.Time) (event protocol.Event, err error) {
	if len(h.pending) > 0 {
		event, h.pending = h.pending[0], h.pending[1:]
		return event, nil
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(time.Until(wakeAt)):
		return nil, nil
	}
}

type results []string

func (r *results) Warn(string) {}

func (r *results) Done(result Result) {
	if result.Err != nil {
		*r = append(*r, result.Err.Error())
	} else {
		*r = append(*r, strings.TrimSpace(result.Name+" "+result.Note))
	}
}

// closedSessions makes a home with n unnamed Pi sessions and these settings.
func closedSessions(t *testing.T, n int, settings string) []index.Session {
	home := usertest.NewHome(t)
	agentDir := filepath.Join(home, ".pi", "agent")
	t.Setenv("PI_CODING_AGENT_DIR", agentDir)
	write := func(name, content string) {
		path, old := filepath.Join(agentDir, name), time.Date(1999, 1, 1, 0, 0, 0, 0, time.UTC) // before synctest's clock starts
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600), os.Chtimes(path, old, old)); err != nil {
			t.Fatal(err)
		}
	}
	write("session-namer.json", settings)
	for i := range n {
		write(fmt.Sprintf("sessions/app/%d.jsonl", i), fmt.Sprintf(`{"type":"session","version":3,"id":"id-%d","timestamp":"1999-01-01T00:00:00Z","cwd":"/app"}
{"type":"message","id":"1","parentId":null,"message":{"role":"user","content":"Fix the login page"}}
{"type":"message","id":"2","parentId":"1","message":{"role":"assistant","content":[],"provider":"anthropic","model":"own","stopReason":"stop"}}
`, i))
	}
	return index.List(func(err error) { t.Error(err) })
}

func TestAskingForNames(t *testing.T) {
	const good, topicOnly = "Fix｜Login form", `{"nameFormat": "{topic}"}`
	for name, c := range map[string]struct {
		sessions, asked int
		model           string
		script          []string
		want, stop      string
	}{
		"a bad reply is retried":             {1, 2, "", []string{"42", good}, "Login form", ""},
		"bad replies end in a local title":   {1, 4, "", []string{"42"}, "Fix the login page the model replied with something other than a title", ""},
		"SKIP names nothing":                 {1, 1, "", []string{"SKIP"}, string(skipNoTask), ""},
		"one failure spares the others":      {2, 2, "", []string{"error: Bad luck", good}, "Bad luck;Login form", ""},
		"a timeout is a failure":             {1, 1, "", []string{"hang"}, "the model did not answer within 30 s", ""},
		"a queueing server gets one by one":  {2, 4, "", []string{"hang", "hang", good}, "Login form;Login form", ""},
		"many failures stop it":              {12, 11, "", []string{"error: x"}, strings.Repeat("x;", 10) + "x", "8 requests in a row"},
		"a quota stops it":                   {6, 4, "", []string{"error: You have hit your ChatGPT usage limit. Try again in ~90 min."}, "", "is used up until"},
		"a session's model may be gone":      {1, 1, "", []string{"no model"}, "the host cannot use its model, anthropic/own; give --model or --local", ""},
		"a model that was asked for may not": {1, 1, "a/b", []string{"no model"}, "", "does not know a/b"},
	} {
		t.Run(name, func(t *testing.T) {
			var got results
			work, err := NewWork(t.Context(), closedSessions(t, c.sessions, topicOnly), Options{Model: c.model}, &got)
			if err != nil || len(work.tasks) != c.sessions {
				t.Fatalf("planned %v: %v", got, err)
			}
			synctest.Test(t, func(t *testing.T) {
				h := &scriptedHost{script: c.script}
				err := work.askThrough(t.Context(), h, work.tasks)
				if strings.Join(got, ";") != c.want || h.asked != c.asked || (err == nil) != (c.stop == "") || !strings.Contains(fmt.Sprint(err), c.stop) {
					t.Errorf("got %q after %d requests, and %v", got, h.asked, err)
				}
			})
		})
	}
}

func TestPlanning(t *testing.T) {
	var got results
	sessions := closedSessions(t, 2, `{"model": "local",, }`)
	for _, model := range []string{"", "a/b"} {
		if _, err := NewWork(t.Context(), sessions, Options{Model: model}, &got); err == nil || !strings.Contains(err.Error(), "session-namer.json") {
			t.Errorf("broken settings and the model %q gave %v", model, err)
		}
	}
	work, err := NewWork(t.Context(), sessions, Options{Model: config.Local}, &got)
	if err != nil || len(work.Models()) != 0 || work.Run(t.Context()) != nil || len(got) != 2 || !strings.HasSuffix(got[0], "｜Fix｜Login page") {
		t.Errorf("--local gave %q, %v", got, err)
	}

	work, err = NewWork(t.Context(), closedSessions(t, 2, `{}`), Options{}, &got)
	if err != nil || work.Models()[ownModel] != 2 {
		t.Fatalf("would ask %v, %v", work.Models(), err)
	}
	t.Setenv("PATH", t.TempDir())
	if err := work.Run(t.Context()); err == nil || !strings.Contains(err.Error(), "--local") {
		t.Errorf("without a host: %v", err)
	}
}

func TestRefreshingANameAfterAResume(t *testing.T) {
	type scene struct {
		settings config.Naming
		opened   protocol.Opened
		seen     mirror.Mirror
		host     scriptedHost
	}
	for name, c := range map[string]struct {
		change     func(*scene)
		asked      int
		name, said string
	}{
		"ours":            {func(*scene) {}, 1, "Login form｜Done", ""},
		"nameless":        {func(s *scene) { s.opened.Name = "" }, 1, "Login form｜Done", "Session named"},
		"the user's":      {func(s *scene) { s.opened.Name = "Mine" }, 0, "", ""},
		"locked":          {func(s *scene) { s.seen.Records[0].Data = []byte(`{"v":1,"name":"Old","locked":true}`) }, 0, "", ""},
		"checks off":      {func(s *scene) { s.settings.CheckEveryTurns, s.opened.Name = 0, "" }, 0, "", ""},
		"naming off":      {func(s *scene) { s.settings.Enabled = false }, 0, "", ""},
		"broken settings": {func(s *scene) { s.settings.Unusable = "no parse" }, 0, "", "not checked: no parse"},
		"a silent model":  {func(s *scene) { s.host.script = []string{"hang"} }, 1, "", "did not answer within 30 s"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := scene{settings: config.DefaultNaming(), host: scriptedHost{script: []string{"Fix｜Login form｜Done"}}}
				s.settings.NameFormat = "{topic}｜{progress}"
				s.opened = protocol.Opened{Mode: protocol.RPC, Stored: true, HadHistory: true, SessionName: protocol.SessionName{Name: "Old"}}
				s.seen.Using = protocol.Using{Model: ownModel, Thinking: "off"}
				s.seen.Conversation = transcript.Conversation{{Role: transcript.User, Text: "Fix the login page"}, {Role: transcript.Assistant, Text: "Done."}}
				s.seen.Records = []transcript.Entry{{Type: "custom", CustomType: "pi-valet-name", Data: []byte(`{"v":1,"name":"Old"}`)}}
				c.change(&s)
				said := ""
				refreshName(t.Context(), &s.host, s.opened, &s.seen, s.settings, func(notice protocol.Notify) { said += notice.Text })
				if s.host.asked != c.asked || strings.Join(s.host.names, ";") != c.name || (said == "") != (c.said == "") || !strings.Contains(said, c.said) {
					t.Errorf("%d requests set %q, and said %q", s.host.asked, s.host.names, said)
				}
			})
		})
	}
}
