// Demo opens Pi with pi-valet in a throwaway home, against the fake provider. Every task is named by
// the local titler, stopped by a quota and resumed. Without a terminal it plays one task by itself.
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
	limit = 10 * time.Second
	reply = "The quota is back, and the turn went on with no message from you. (The provider is fake, so no work was done.)"
	intro = `pi-valet demo: real Pi, in a throwaway home, on a Codex model.
The provider is FAKE: no account is used, and nothing leaves this machine.
`
	instructions = `Type any task, such as "Fix the login timeout in auth.go". The session names itself,
the quota stops the turn, and it resumes about ten seconds later. Ctrl-D quits.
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
func limitEachTaskOnce() func(fake.Request) fake.Reply {
	var refused []fake.Message
	return func(r fake.Request) fake.Reply {
		if slices.Equal(r.Conversation, refused) {
			refused = nil
			return fake.Text(reply)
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
	const task = "Fix the login timeout in auth.go"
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
	say("footer", s.AwaitStatus("resumes"))
	s.AwaitReply(reply)
	say("resumed", reply)

	turns := w.Provider.Requests(fake.Turn)
	if len(turns) != 2 || !slices.Equal(turns[0].Conversation, turns[1].Conversation) {
		run.Fatalf("The provider should have had one refused turn, then the same again.")
	}
	if file.UserMessages() != 1 || file.CustomMessages() != 0 {
		run.Fatalf("The resume added a message to the session.")
	}
	s.Close()
	fmt.Println("\nBoth jobs worked: the session was named, and its turn was retried unchanged, with no new message.")
}
