// Demo opens Pi with pi-valet in a throwaway home, against the fake provider. Every task is named by
// the local titler, stopped by a quota and resumed, and what is queued behind it then runs.
// Without a terminal it plays one task and one queued prompt by itself.
package main

import (
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
	"golang.org/x/term"
)

const (
	limit       = 20 * time.Second
	queuedReply = "Then the queued prompt ran, once and in its turn."
	reply       = "The quota is back, and the turn went on with no message from you. (The provider is fake, so no work was done.)"
	intro       = `pi-valet demo: real Pi, in a throwaway home, on a Codex model.
The provider is FAKE: no account is used, and nothing leaves this machine.
`
	instructions = `Type any task, such as "Fix the login timeout in auth.go". The session names itself,
and the quota stops the turn. While it waits, type "Then add a test" and queue it with Alt+Enter.
After twenty seconds the turn resumes, and the queued prompt follows. Ctrl-D quits.
`
)

func main() {
	var run harness.Program
	defer run.Close()
	fmt.Print(intro)

	w := harness.NewWorld(&run, harness.Pi, harness.Codex)
	w.NamingConfig(`{"model": "local"}`)
	w.QuotaConfig(`{"minResumeDelaySeconds": 5, "resetSlackSeconds": 1}`)
	w.Provider.AnswerTurns(limitEachTaskOnce())
	w.Provider.AnswerTitles(func(fake.Request) fake.Reply { return fake.Text("Demo｜Title from the fake provider｜Done") })
	useOwn(w, "TZ", "TERM", "COLORTERM", "NO_COLOR")

	if term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd())) {
		open(&run, w)
	} else {
		play(&run, w)
	}
}

// limitEachTaskOnce refuses a conversation when it is new, and answers when it comes again.
// A request that follows an answer at once was queued, and is answered too.
func limitEachTaskOnce() func(fake.Request) fake.Reply {
	var refused []fake.Message
	var answered time.Time
	return func(r fake.Request) fake.Reply {
		switch {
		case slices.Equal(r.Conversation, refused):
			refused, answered = nil, time.Now()
			return fake.Text(reply)
		case time.Since(answered) < 3*time.Second:
			answered = time.Now()
			return fake.Text(queuedReply)
		}
		refused = r.Conversation
		return fake.Exhaust(limit)
	}
}

// useOwn gives Pi the user's own values of these variables, or their absence.
func useOwn(w *harness.World, names ...string) {
	for _, name := range names {
		delete(w.Env, name)
		if value, ok := os.LookupEnv(name); ok {
			w.Env[name] = value
		}
	}
}

// open hands the terminal to Pi.
func open(run *harness.Program, w *harness.World) {
	fmt.Print("\n" + instructions)
	// The terminal signals Pi too. This process stays, to remove the home once Pi has gone.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGHUP)
	banner := w.WriteFile(w.Root+"/demo.ts", fmt.Sprintf(
		`export default (pi) => pi.on("session_start", (_, ctx) => ctx.ui.setWidget("demo", %q.split("\n")));`,
		intro+instructions))
	pi := w.HostCommand(harness.Extension(banner))
	pi.Stdin, pi.Stdout, pi.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := pi.Run(); err != nil {
		run.Fatalf("Pi failed: %v", err)
	}
	fmt.Println("The demo is over, and its home and session are removed.")
}

// play runs one task over RPC, and checks both jobs.
func play(run *harness.Program, w *harness.World) {
	const task, queued = "Fix the login timeout in auth.go", "Then add a test"
	s := w.Start()
	fmt.Println()
	began := time.Now()
	say := func(what, text string) { fmt.Printf("%3.0fs  %-8s %s\n", time.Since(began).Seconds(), what, text) }

	say("task", task)
	s.Ask(task)
	file := s.File()
	for _, failure := range file.Messages("assistant") {
		say("stopped", failure.Get("message.errorMessage").Str)
	}
	say("named", s.AwaitName(""))
	say("notice", s.AwaitNotice("resumes").Text)
	s.Call("follow_up", harness.Fields{"message": queued})
	say("queued", queued)
	say("footer", s.AwaitStatus("1 queued"))
	s.AwaitReply(reply)
	say("resumed", reply)
	s.AwaitReply(queuedReply)
	say("next", queuedReply)

	turns := w.Provider.Requests(fake.Turn)
	if len(turns) != 3 || !slices.Equal(turns[0].Conversation, turns[1].Conversation) {
		run.Fatalf("The provider should have had one refused turn, the same again, and the queued prompt.")
	}
	if file.UserMessages() != 2 || file.CustomMessages() != 0 {
		run.Fatalf("The resume added a message to the session.")
	}
	s.Close()
	fmt.Println("\nThe session was named, its turn was retried unchanged with no new message, and the queued prompt ran after it.")
}
