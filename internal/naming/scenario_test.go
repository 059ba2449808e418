package naming

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// TestScenarios plays the stories in testdata. Each starts afresh on 10 March 2027 at 23:30 UTC. The output
// repeats each line that had effects. Regenerate it with -rewrite, and review the difference.
func TestScenarios(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			s := newSim()
			var out []string
			for line := range strings.SplitSeq(d.Input, "\n") {
				s.log = nil
				if err := s.play(line); err != nil {
					d.Fatalf(t, "%q: %v", line, err)
				}
				if len(s.log) > 0 {
					out = append(append(out, line), s.log...)
				}
			}
			if at := s.machine.WakeAt(); !at.IsZero() {
				return strings.Join(append(out, "timer at "+at.Sub(start).String()), "\n")
			}
			return strings.Join(append(out, "no timer"), "\n")
		})
	})
}

// play handles the lines that set the scene, and opens the session at the first that does not.
func (s *sim) play(line string) error {
	verb, rest, _ := strings.Cut(line, " ")
	switch verb {
	case "config":
		return json.Unmarshal([]byte(rest), &s.config)
	case "session":
		return json.Unmarshal([]byte(rest), &s.session)
	case "has-entry":
		customType, data, _ := strings.Cut(rest, " ")
		s.store(protocol.Append{CustomType: customType, Data: json.RawMessage(data)})
	case "has-request":
		s.conversation = append(s.conversation, transcript.Message{Role: transcript.User, Text: rest}, transcript.Message{Role: transcript.Assistant})
	case "exhausted":
		s.exhausted = rest
	case "always-reply":
		s.standingReply = rest
	case "settings-broken":
		s.config.Unusable = rest
	case "host-behind":
		s.behind = true
	case "host-lags":
		s.lagging = true
	default:
		if s.machine == nil {
			s.open(false)
		}
		return s.act(verb, rest)
	}
	return nil
}

func (s *sim) act(verb, rest string) error {
	switch verb {
	case "prompt", "inject":
		s.step(protocol.Started{})
		s.conversation = append(s.conversation, transcript.Message{Role: transcript.User, Text: rest, Injected: verb == "inject"})
		s.step(Prompted{})
	case "settle":
		s.conversation = append(s.conversation, transcript.Message{Role: transcript.Assistant, Text: "Working on it.", Stop: rest})
		s.step(Ran{})
	case "run":
		return errors.Join(s.act("prompt", rest), s.act("settle", ""))
	case "quota-stops":
		s.awaitsQuota = true
		return s.act("settle", "error")
	case "resume":
		s.step(protocol.Started{})
		s.awaitsQuota = false
		return s.act("settle", "")
	case "refused-run":
		s.step(protocol.Started{})
		s.step(Stopped{})
	case "summary?":
		line, offers := s.machine.Summary(s.world())
		s.logf("%s\n%s", line, CommandsOf(offers))
	case "compact":
		s.conversation = append(s.conversation, transcript.Message{Role: transcript.Summary, Text: "So far."})
		s.step(protocol.Compacted{})
	case "navigate":
		s.step(protocol.Navigated{})
	case "user-names", "host-titles":
		s.session.SessionName = protocol.SessionName{Name: rest, HostAuto: verb == "host-titles"}
		s.step(protocol.Renamed{SessionName: s.session.SessionName})
	case "reopen", "restart-engine":
		s.open(verb == "restart-engine")
	case "fork-at-first-entry":
		s.now = s.now.Add(time.Second)
		s.session.Forked, s.session.CreatedAt = true, s.now
		s.session.Records = s.session.Records[:min(1, len(s.session.Records))]
		s.open(false)
	case "wait":
		d, err := time.ParseDuration(rest)
		s.wait(d)
		return err
	case "host-titler?":
		s.logf("%v", s.machine.LeavesNaming(s.config))
	case "reply", "reply-late", "reply-cut-off", "reply-from-fallback", "error", "show-request":
		return s.answer(verb, rest)
	default:
		name, isCommand := strings.CutPrefix(verb, "/")
		if !isCommand {
			return fmt.Errorf("unknown verb %q", verb)
		}
		s.step(protocol.Command{Name: name, Args: rest})
	}
	return nil
}

var errNotAsked = errors.New("there is no such request")

// answer is for the last request, or with reply-late for the one before it.
func (s *sim) answer(verb, text string) error {
	i := len(s.asked) - 1
	if verb == "reply-late" {
		i--
	}
	if i < 0 {
		return errNotAsked
	}
	request := s.asked[i]
	reply := protocol.Completed{ID: request.ID, Model: request.Models[0], Text: text, Truncated: verb == "reply-cut-off"}
	switch verb {
	case "show-request":
		s.logf("user: %s", request.User)
		return nil
	case "error":
		reply.Text, reply.Error = "", text
	case "reply-from-fallback":
		reply.Model = s.session.Model
	}
	s.step(reply)
	return nil
}
