package record

import (
	"fmt"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

func waits(data ...string) (entries []transcript.Entry) {
	for _, d := range data {
		entries = append(entries, transcript.Entry{CustomType: WaitType, Data: []byte(d)}, transcript.Entry{CustomType: NameType, Data: []byte(`{"v":9}`)})
	}
	return entries
}

func TestAWaitOfTheFirstReleaseIsReadWhole(t *testing.T) {
	wait, _ := WaitFor(waits(`{"v":1,"sessionId":"s","failureId":"f","resetAt":"2027-03-26T12:00:00Z","attempts":2,`+
		`"guards":{"provider":"p","model":"m","tools":["read"],"approvalMode":"write","args":["-e","/a.ts"],"withheld":["--api-key"]}}`), "f")
	g := wait.Guards
	got := fmt.Sprintln(wait.SessionID, wait.ResetAt.Format(time.DateTime), wait.Attempts, g.UsedModel(), g.Tools, g.ApprovalMode, g.Args, g.Withheld)
	if want := "s 2027-03-26 12:00:00 2 p/m [read] write [-e /a.ts] [--api-key]\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
}

func TestOnlyTheLastEntryOfATypeSaysWhetherItIsNewer(t *testing.T) {
	if Newer(nil, WaitType) || Newer(waits(`{"v":2}`, `{"v":1}`), WaitType) || !Newer(waits(`{"v":1}`, `{"v":2,"failureId":7}`), WaitType) {
		t.Error("a version was misjudged")
	}
}

func TestStoppedStep(t *testing.T) {
	failed := transcript.Message{ID: "f", Role: transcript.Assistant, Stop: "error"}
	blank := transcript.Message{ID: "b", Role: transcript.Assistant, Stop: "aborted", Blank: true}
	spoke := transcript.Message{ID: "t", Role: transcript.Assistant, Stop: "aborted", Text: "I was"}
	const stands, ended = `{"failureId":"f"}`, `{"failureId":"f","ended":"aborted"}`
	for name, c := range map[string]struct {
		conversation transcript.Conversation
		records      []transcript.Entry
		want         bool
	}{
		"no messages":                   {nil, waits(stands), false},
		"a failure":                     {transcript.Conversation{failed}, nil, true},
		"a blank reply during a wait":   {transcript.Conversation{failed, blank}, waits(stands, `{"failureId":"other","ended":"cancelled"}`, `[]`), true},
		"a blank reply after a wait":    {transcript.Conversation{failed, blank}, waits(stands, ended), false},
		"a blank reply with no wait":    {transcript.Conversation{failed, blank}, nil, false},
		"a reply that had begun":        {transcript.Conversation{failed, spoke}, waits(stands), false},
		"a new request during the wait": {transcript.Conversation{failed, {ID: "u", Role: transcript.User}}, waits(stands), false},
	} {
		if step, stopped := StoppedStep(c.conversation, c.records); stopped != c.want || (stopped && step.ID != "f") {
			t.Errorf("%s: got %q, %t", name, step.ID, stopped)
		}
	}
}

func TestAFailureIsStaleThreeDaysAfterItsReset(t *testing.T) {
	now := time.Now()
	ago := func(hours time.Duration) time.Time { return now.Add(-hours * time.Hour) }
	if Stale(ago(200), ago(71), now) || Stale(ago(71), time.Time{}, now) || !Stale(ago(200), ago(73), now) || !Stale(ago(73), time.Time{}, now) {
		t.Error("an age was misjudged")
	}
}
