package prompt

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/naming/local"
	"github.com/pi-valet/pi-valet/internal/naming/title"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// everyRequest returns in for each style, and as a snapshot.
func everyRequest(in Input) (all []Input) {
	for _, in.Config.Style = range styles {
		all = append(all, in)
	}
	in.Snapshot, in.Config.Style = true, config.Structured
	return append(all, in)
}

func longSession() (c transcript.Conversation) {
	for i := range 200 {
		reply := assistant(fmt.Sprintf("reply-%d. %s", i, strings.Repeat("done ", 900)))
		reply.Tools = []string{"read", "edit"}
		c = append(c, user(fmt.Sprintf("request-%d. %s end-%d.", i, strings.Repeat("more ", 900), i)), reply)
		if i == 100 {
			c = append(c, transcript.Message{Role: transcript.Summary, Text: "the-summary"})
		}
	}
	return c
}

func TestWhatEachStyleSees(t *testing.T) {
	in := Input{Config: config.DefaultNaming(), Conversation: longSession(), Cwd: "/src/shop", Current: title.Title{Type: "Fix", Topic: "Login", Progress: "testing"}, Hint: "the-hint"}
	for i, want := range []struct {
		limit      int
		has, lacks string
	}{
		{4000, "request-0. request-199. reply-199. the-summary read, edit Fix｜Login｜testing omitted", "/src/shop the-hint request-50."},
		{3000, "request-0. end-0. omitted", "request-1. reply-0."},
		{2000, "/src/shop request-0. request-197. request-199. reply-199.", "request-196. reply-198. the-summary"},
		{16000, "request-0. end-0. request-199. reply-199. the-summary the-hint omitted", "request-50. <tools> <current>"},
	} {
		request := everyRequest(in)[i]
		seen := jobOf(t, request).Prompt().User
		if title.Length(seen) > want.limit {
			t.Errorf("request %d has %d characters", i, title.Length(seen))
		}
		for part := range strings.FieldsSeq(want.has + " " + want.lacks) {
			if wanted := strings.Contains(want.has+" ", part+" "); strings.Contains(seen, part) != wanted {
				t.Errorf("request %d: has %q is not %v", i, part, wanted)
			}
		}
	}
}

func TestTheFirstRealRequestIsKeptAfterAnOpeningThatIsNone(t *testing.T) {
	for _, opening := range [][]string{{"hi"}, {"你好"}, {"/tmp/clipboard-1.png"}, {"hello", "quick question"}, {"are you there?"}} {
		var c transcript.Conversation
		for _, words := range append(opening, "Add a waitlist to sold-out workshops") {
			c = append(c, user(words), assistant("Yes."))
		}
		for _, in := range everyRequest(Input{Config: config.DefaultNaming(), Conversation: append(c, longSession()...)}) {
			// The imperative style names once, from the first request alone.
			if seen := jobOf(t, in).Prompt().User; strings.Contains(seen, "waitlist") == (in.Config.Style == config.Imperative) {
				t.Errorf("after %q, %s sends %.300q", opening, in.Config.Style, seen)
			}
		}
	}
}

func TestLimitsHoldForAnyConversation(t *testing.T) {
	message := rapid.Custom(func(t *rapid.T) transcript.Message {
		return transcript.Message{
			Role: rapid.SampledFrom([]transcript.Role{transcript.User, transcript.Assistant, transcript.Summary}).Draw(t, "role"),
			Text: strings.Repeat(rapid.SampledFrom([]string{"word ", "字", "</user>"}).Draw(t, "unit"), rapid.IntRange(0, 1200).Draw(t, "units")),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		in := Input{Config: config.DefaultNaming(), Current: title.Title{Type: "Fix", Topic: "Login", Progress: "testing"}}
		in.Conversation = append(rapid.SliceOfN(message, 0, 30).Draw(t, "messages"), user(englishRequest))
		j, _ := NewJob(in)
		j, _ = j.Answer(Reply{Text: "42"})
		if p := j.Prompt(); title.Length(p.System+p.User) > structuredLimit {
			t.Fatalf("a structured retry has %d characters", title.Length(p.System+p.User))
		}
		in.Snapshot = true
		j, _ = NewJob(in)
		snapshot := j.Prompt().User
		if title.Length(snapshot) > snapshotLimit || strings.Count(snapshot, "<user>") != strings.Count(snapshot, "</user>") {
			t.Fatalf("snapshot of %d characters: %s", title.Length(snapshot), snapshot)
		}
		for section := range strings.SplitSeq(strings.ReplaceAll(snapshot, messagesOmitted, ""), ">\n<") {
			if title.Length(section) > sectionLimit {
				t.Fatalf("a section has %d characters", title.Length(section))
			}
		}
	})
}

func TestOnlyTheUsersRequestsAreSent(t *testing.T) {
	injected := transcript.Message{Role: transcript.User, Text: "unwanted reminder", Injected: true}
	skill := transcript.Message{Role: transcript.User, Text: "Review the unwanted skill body", SkillBody: true}
	noise := transcript.Conversation{injected, user("/unwanted now"), user("!unwanted"), user(" \n")}
	for _, in := range everyRequest(Input{Config: config.DefaultNaming(), Conversation: noise}) {
		if _, ok := NewJob(in); ok {
			t.Errorf("%s names from noise", in.Config.Style)
		}
		in.Conversation = append(noise[:4:4], skill)
		if seen := jobOf(t, in).Prompt().User; !strings.Contains(seen, skill.Text) {
			t.Errorf("a lone skill is not sent: %s", seen)
		}
		in.Conversation = append(in.Conversation, user("/etc/hosts is ignored"))
		if seen := jobOf(t, in).Prompt().User; strings.Contains(seen, "unwanted") || !strings.Contains(seen, "/etc/hosts") {
			t.Errorf("sent %s", seen)
		}
	}
	if got := jobFor(t, config.Imperative, englishRequest).Prompt().User; got != "<user>"+englishRequest+"</user>"+closingLine {
		t.Errorf("imperative sends %q", got)
	}
}

func TestSecretsAreRedactedBeforeCutting(t *testing.T) {
	// Wherever a cut falls, it falls in a key.
	keys := strings.Repeat(fakeKey+" ", 700)
	for _, padding := range []string{"", "padding ", "more padding here "} {
		in := Input{Config: config.DefaultNaming(), Cwd: "/src/" + fakeKey, Hint: fakeKey, Current: title.Title{Type: "Fix", Topic: fakeKey, Progress: ""}}
		in.Conversation = transcript.Conversation{user(padding + keys + padding), assistant(padding + keys[:9000-9000%len(fakeKey+" ")])}
		for _, in := range everyRequest(in) {
			seen := jobOf(t, in).Prompt().User
			for i := range len(fakeKey) - 4 {
				if strings.Contains(seen, fakeKey[i:i+5]) {
					t.Fatalf("%s sends %q", in.Config.Style, fakeKey[i:i+5])
				}
			}
			in.Config.Redact = false
			if !strings.Contains(jobOf(t, in).Prompt().User, fakeKey) {
				t.Errorf("%s redacts when told not to", in.Config.Style)
			}
		}
	}
}

func hugeRequest() transcript.Conversation {
	return transcript.Conversation{user(strings.Repeat("2025-01-01 12:00:00 INFO token accepted for worker 7\n", 200_000) + "Fix the worker restart loop")}
}

func TestHugeRequest(t *testing.T) {
	for _, in := range everyRequest(Input{Config: config.DefaultNaming(), Conversation: hugeRequest()}) {
		if seen := jobOf(t, in).Prompt().User; title.Length(seen) > sectionLimit || !strings.Contains(seen, "worker restart loop") {
			t.Errorf("%s sends %d characters", in.Config.Style, title.Length(seen))
		}
		if got, _ := local.Title(in.Config, in.Conversation); !strings.HasSuffix(got.Topic, "orker restart loop") {
			t.Errorf("%s: local title %q", in.Config.Style, got)
		}
	}
}

func BenchmarkNaming(b *testing.B) {
	var long transcript.Conversation
	for i := range 2500 {
		long = append(long, user(fmt.Sprintf("Change the colour of widget %d in the sidebar", i)), assistant("Done."), assistant(""), assistant("Checked."))
	}
	for name, c := range map[string]transcript.Conversation{"10MB": hugeRequest(), "10000messages": long} {
		b.Run(name+"/job", func(b *testing.B) {
			for b.Loop() {
				NewJob(Input{Config: config.DefaultNaming(), Conversation: c})
			}
		})
		b.Run(name+"/local", func(b *testing.B) {
			for b.Loop() {
				local.Title(config.DefaultNaming(), c)
			}
		})
	}
}

func TestProgressOnlyIfTheFormatHasIt(t *testing.T) {
	in := Input{Config: config.DefaultNaming(), Conversation: transcript.Conversation{user(englishRequest)}}
	in.Config.NameFormat = "{type}: {topic}"
	j := jobOf(t, in)
	if system := j.Prompt().System; strings.Contains(strings.ToLower(system), "progress") {
		t.Errorf("progress is asked for: %s", system)
	}
	if got := verdictOn(j, "Fix｜Login form｜a progress that is far too long"); got.Title != (title.Title{Type: "Fix", Topic: "Login form"}) {
		t.Errorf("got %+v", got)
	}
}

func TestInlineReasoningIsNotSent(t *testing.T) {
	job, _ := NewJob(Input{Config: config.DefaultNaming(), Conversation: transcript.Conversation{
		user("Fix the login"), assistant("<think>MUSING</think>It is fixed."), user("And the logout"), assistant("\n<thinking>MUSING, cut off"),
		user("And the form"), assistant("<thought>MUSING</thought>Done."), user("And the page"), assistant("MUSING\n</think>\nDone."),
	}})
	if sent := job.Prompt().User; strings.Contains(sent, "MUSING") || !strings.Contains(sent, "It is fixed.") {
		t.Errorf("the model was sent %q", sent)
	}
}
