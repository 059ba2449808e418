package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

const (
	migrate, writeDocs, openPR = "migrate the table", "write the docs", "open a PR"
	// onePixel is a PNG.
	onePixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)

// lastOrder is the prompt that a request answers.
func lastOrder(r fake.Request) string {
	texts := r.Texts(fake.User)
	for _, text := range slices.Backward(texts) {
		for _, order := range []string{migrate, writeDocs, openPR, "use small batches", "roll it back"} {
			if strings.Contains(text, order) {
				return order
			}
		}
	}
	return texts[len(texts)-1]
}

func echoOrder(r fake.Request) fake.Reply { return fake.Text("Did " + lastOrder(r) + ".") }

// ordersRun lists the prompts that the provider has answered.
func ordersRun(w *harness.World) string {
	var orders []string
	for _, r := range turns(w, 200) {
		orders = append(orders, lastOrder(r))
	}
	return strings.Join(orders, ", ")
}

func followUp(s *harness.Session, message string) {
	s.Call("follow_up", harness.Fields{"message": message})
}

// stopWithQueue has a limit stop the migration, with two prompts queued behind it.
func stopWithQueue(w *harness.World) *harness.Session {
	queued := fake.NewGate()
	w.Provider.AnswerTurns(echoOrder)
	w.Provider.Queue(fake.Exhaust(time.Hour).HeldBy(queued))
	s := w.Start()
	s.Prompt(migrate)
	w.AwaitRequests(fake.Turn, 1)
	followUp(s, writeDocs)
	followUp(s, openPR)
	queued.Open()
	s.AwaitNotice("2 queued prompts will run after it")
	s.AwaitStatus("2 queued")
	return s
}

func expectEachRanOnce(t *testing.T, w *harness.World, file harness.SessionFile) {
	t.Helper()
	expect(t, "the prompts that ran", ordersRun(w), migrate+", "+writeDocs+", "+openPR)
	expect(t, "user messages", file.UserMessages(), 3)
	expect(t, "custom messages", file.CustomMessages(), 0)
}

func awaitEditorText(s *harness.Session) string {
	return s.AwaitRecord("text for the editor", func(r gjson.Result) bool { return r.Get("method").Str == "set_editor_text" }).Get("text").Str
}

func TestQueuedPromptsRunInOrderAfterTheRetry(t *testing.T) {
	onEveryPlan(t, func(t *testing.T, w *harness.World) {
		s := stopWithQueue(w)
		expect(t, "queued in status", statusJSON(w).Get("waiting.0.queued").Int(), 2)
		expectText(t, "status", w.Valet("status").Stdout, "2 queued")
		s.Prompt("/valet")
		s.AwaitNotice("2 prompts queued")
		recoverEarly(w, s)
		s.AwaitReply("Did " + openPR)
		expectEachRanOnce(t, w, s.File())
		for _, r := range turns(w, 429) {
			expect(t, "what was sent into the limit", lastOrder(r), migrate)
		}
		w.Await("nothing to be left", func() bool { return strings.Contains(statusPart(w, "Ended in the last day"), "finished") })
		expect(t, "what needs the user", statusPart(w, "Needs you"), "")
	})
}

func TestAQueueCrossesAnotherLimitWithItsSteeringImagesAndTemplates(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.WriteFile(filepath.Join(w.AgentDir, "prompts", "ship.md"), "Now "+openPR+" named $1.")
		w.Provider.AnswerTurns(echoOrder)
		steered := fake.NewGate()
		w.Provider.Queue(fake.Exhaust(time.Hour).HeldBy(steered))
		s := w.Start()
		s.Prompt(migrate)
		w.AwaitRequests(fake.Turn, 1)
		s.Call("steer", harness.Fields{"message": "use small batches"})
		steered.Open()
		s.AwaitNotice(limitNotice)
		s.Call("follow_up", harness.Fields{"message": writeDocs, "images": []any{harness.Fields{"type": "image", "data": onePixel, "mimeType": "image/png"}}})
		s.Call("prompt", harness.Fields{"message": "/ship v2", "streamingBehavior": "followUp"})
		s.AwaitStatus("3 queued")

		s = s.Reopen()
		s.AwaitStatus("3 queued")
		w.Provider.Queue(fake.Write("ran.txt", "ran\n"), fake.Text("Migrated."), fake.Exhaust(time.Hour))
		recoverEarly(w, s)
		s.AwaitNotice("1 queued prompt will run after it")
		recoverEarly(w, s)
		s.AwaitReply("Did " + openPR)
		expect(t, "the prompts that ran", ordersRun(w), migrate+", use small batches, "+writeDocs+", "+openPR)
		last := turns(w, 200)[3]
		expectText(t, "the last request", fmt.Sprint(last.Conversation), "named v2")
		expectText(t, "the request with the image", turns(w, 200)[2].Body, `"type":"image"`)
		expect(t, "user messages", s.File().UserMessages(), 4)
		expect(t, "the work", w.ReadFile("ran.txt"), "ran\n")
	})
}

func TestEachQueuedPromptRunsOnce(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		for name, goOn := range map[string]func(*testing.T, *harness.World, *harness.Session, harness.SessionFile){
			"after a kill": func(_ *testing.T, w *harness.World, s *harness.Session, file harness.SessionFile) {
				s.Kill()
				s = w.Start(harness.Open(file))
				recoverEarly(w, s)
				s.AwaitReply("Did " + openPR)
			},
			"after its engine was killed": func(_ *testing.T, w *harness.World, s *harness.Session, _ harness.SessionFile) {
				s.KillEngine()
				running := fake.NewGate()
				w.Provider.Queue(fake.Bash("true"), fake.Text("Migrated.").HeldBy(running))
				s.AwaitStatus("2 queued")
				recoverEarly(w, s)
				w.Await("the second step", func() bool { return len(turns(w, 200)) == 2 })
				s.KillEngine()
				running.Open()
				s.AwaitReply("Did " + openPR)
			},
			"under resume": func(t *testing.T, w *harness.World, s *harness.Session, file harness.SessionFile) {
				s.Close()
				w.Provider.Recover()
				w.Provider.Queue(fake.Text("Did "+migrate+"."), fake.Exhaust(10*time.Second))
				result := w.Valet("resume", file.Path)
				expectResult(t, result, 0)
				expect(t, "the replies", result.Stdout, "Did "+migrate+".\nDid "+writeDocs+".\nDid "+openPR+".\n")
			},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				w := quickWorld(t, host, harness.Claude)
				s := stopWithQueue(w)
				file := s.File()
				goOn(t, w, s, file)
				// The migration may have several steps.
				expect(t, "the prompts that ran", strings.ReplaceAll(ordersRun(w), migrate+", ", ""), writeDocs+", "+openPR)
				expect(t, "user messages", file.UserMessages(), 3)
			})
		}
	})
}

func TestAPromptThatWasStoredJustBeforeAKillIsNotRestored(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s := stopWithQueue(w)
		file := s.File()
		w.Provider.Queue(fake.Text("Migrated."), fake.Hang())
		recoverEarly(w, s)
		w.Await("the shorter queue", func() bool {
			saved := file.Customs("pi-valet-queue")
			return saved[len(saved)-1].Get("data.messages.#").Int() == 1
		})
		s.Kill()
		whole := w.ReadFile(file.Path)
		w.WriteFile(file.Path, whole[:strings.LastIndex(whole[:strings.LastIndex(whole, `"pi-valet-queue"`)], "\n")+1])
		expect(t, "user messages", file.UserMessages(), 2)
		expect(t, "the editor", awaitEditorText(w.Start(harness.Open(file))), openPR)
	})
}

func TestAQueuedPromptOutlastsARefusedMessageWithTheSameWords(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		s := stopWithQueue(quickWorld(t, host, harness.Claude))
		s.Prompt(writeDocs)
		s.AwaitNotice("refused too")
		s.Reopen().AwaitStatus("2 queued")
	})
}

func TestAForkDoesNotRunTheQueue(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s := stopWithQueue(w)
		file := s.File()
		s.Close()
		w.Provider.Recover()
		fork := w.Start(harness.Args("--fork", file.Path))
		fork.Prompt("/quota-resume now")
		fork.AwaitReply("Did " + migrate)
		fork.Ask("roll it back")
		expect(t, "the prompts that ran", ordersRun(w), migrate+", roll it back")
	})
}

func TestAQueueGoesOnBesideABackgroundJob(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.OMP, harness.Claude)
	s := stopWithQueue(w)
	w.Provider.Queue(fake.Call("bash", map[string]any{"command": "sleep 600", "async": true}))
	recoverEarly(w, s)
	w.Await("the last prompt", func() bool { return strings.HasSuffix(ordersRun(w), writeDocs+", "+openPR) })
	expectText(t, "the job", fmt.Sprint(turns(w, 200)[1].Texts(fake.ToolResult)), "bg_1")
}

func TestAQueueGoesBackWhenItsWaitEndsWithoutAResume(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		for name, end := range map[string]func(*harness.World, *harness.Session){
			"cancelled": func(_ *harness.World, s *harness.Session) { s.Prompt("/quota-resume cancel") },
			"by a message": func(w *harness.World, s *harness.Session) {
				w.Provider.Recover()
				s.Ask("roll it back")
			},
			"by another error": func(w *harness.World, s *harness.Session) {
				w.Provider.Queue(fake.HTTP(400, `{"type":"error","error":{"type":"invalid_request_error","message":"bad parameter"}}`))
				recoverEarly(w, s)
			},
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				w := quickWorld(t, host, harness.Claude)
				s := stopWithQueue(w)
				end(w, s)
				expect(t, "the editor", awaitEditorText(s), writeDocs+"\n\n"+openPR)
				s.AwaitNotice("2 queued prompts did not run")
				if name != "by a message" {
					expectText(t, "what needs the user", statusPart(w, "Needs you"), writeDocs, openPR)
					s = s.Reopen()
					expect(t, "the editor after reopening", awaitEditorText(s), writeDocs+"\n\n"+openPR)
				}
				w.Provider.Recover()
				s.Ask("roll it back")
				s.Close()
				expectAbsent(t, "the prompts that ran", ordersRun(w), writeDocs, openPR)
				expect(t, "what needs the user afterwards", statusPart(w, "Needs you"), "")
			})
		}
	})
}

func TestResumeFailsIfAQueuedPromptDoes(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s := stopWithQueue(w)
		file := s.File()
		s.Close()
		w.Provider.Recover()
		w.Provider.Queue(fake.Text("Migrated."), fake.HTTP(400, `{"type":"error","error":{"type":"invalid_request_error","message":"bad parameter"}}`))
		result := w.Valet("resume", file.Path)
		expectResult(t, result, 1, "1 queued prompt did not run")
		expect(t, "the replies", result.Stdout, "Migrated.\n")
		expectText(t, "what needs the user", statusPart(w, "Needs you"), openPR)
		expect(t, "the editor", awaitEditorText(w.Start(harness.Open(file))), openPR)
	})
}

func TestAQueuedPromptWaitsOutQuietHours(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s := stopWithQueue(w)
		now := time.Now().UTC()
		w.QuotaConfig(fmt.Sprintf(`{"quietHours": "%s-%s"}`, now.Add(-time.Hour).Format("15:04"), now.Add(time.Hour).Format("15:04")))
		w.Provider.Recover()
		s.Prompt("/quota-resume now")
		s.AwaitNotice("when quiet hours end")
		expect(t, "the prompts that ran", ordersRun(w), migrate)
		expect(t, "queued in status", statusJSON(w).Get("waiting.0.queued").Int(), 2)
		file := s.File()
		s.Close()
		w.QuotaConfig(quickQuota)
		expectResult(t, w.Valet("resume", "--all"), 0)
		expectEachRanOnce(t, w, file)
	})
}

func TestAFailureThatIsNoLimitLeavesTheQueueToTheHost(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		queued := fake.NewGate()
		w.Provider.AnswerTurns(echoOrder)
		w.Provider.Queue(fake.HTTP(400, `{"type":"error","error":{"type":"invalid_request_error","message":"bad parameter"}}`).HeldBy(queued))
		s := w.Start()
		s.Prompt(migrate)
		w.AwaitRequests(fake.Turn, 1)
		followUp(s, writeDocs)
		followUp(s, openPR)
		queued.Open()
		s.AwaitReply("Did " + openPR)
		expect(t, "the prompts that ran", ordersRun(w), writeDocs+", "+openPR)
		expect(t, "saved queues", len(s.File().Customs("pi-valet-queue")), 0)
	})
}

func TestCancellingMovesTheQueueFromTheScreenToTheEditor(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.Provider.ExhaustFor(time.Hour)
		key, _ := followUpKey(host)
		terminal := w.StartTerminal()
		terminal.Submit(migrate)
		terminal.AwaitScreen("quota: resumes")
		for i, prompt := range []string{writeDocs, openPR} {
			terminal.Type(prompt)
			terminal.Press(key)
			terminal.AwaitScreen(fmt.Sprintf("· %d queued", i+1))
		}
		terminal.Type("half a thought")
		expectResult(t, w.Valet("cancel", "--all"), 0)
		terminal.AwaitScreen("went back to the editor")
		terminal.AwaitGone(map[bool]string{false: "Follow-up:", true: "After yield"}[host.IsOMP()])
		w.Provider.Recover()
		terminal.Press(harness.Enter)
		terminal.AwaitScreen(fake.DefaultText)
		expectText(t, "what was sent", fmt.Sprint(turns(w, 200)[0].Texts(fake.User)), writeDocs+"\n\n"+openPR+"\n\nhalf a thought")
	})
}

func followUpKey(host harness.Host) (input, name string) {
	if host.IsOMP() {
		return "\x11", "Ctrl+Q"
	}
	return "\x1b[13;3u", "Alt+Enter"
}

func TestTheHostsKeysAddToAndTakeFromAWaitingQueue(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		w.WriteFile(filepath.Join(w.AgentDir, "skills", "docs", "SKILL.md"), "---\nname: docs\ndescription: Writes docs\n---\nPlease "+writeDocs+" well.\n")
		w.Provider.AnswerTurns(echoOrder)
		w.Provider.ExhaustFor(time.Hour)
		const altUp = "\x1b[1;3A"
		key, keyName := followUpKey(host)
		terminal := w.StartTerminal()
		queue := func(command, text, footer string) {
			terminal.Press(command)
			terminal.Type(text)
			// The next key may come before the prompt has been taken.
			terminal.Press(key + harness.CtrlU)
			terminal.AwaitScreen("· " + footer)
		}
		terminal.Submit("plan the work")
		terminal.AwaitScreen("quota: resumes")
		queue("", "roll it back", "1 queued")
		terminal.Press(altUp)
		terminal.AwaitGone("· 1 queued")
		terminal.Press(harness.CtrlU)
		terminal.AwaitGone("roll it back")
		queue("/skill:docs ", "today", "1 queued")

		terminal.Submit(migrate)
		terminal.AwaitScreen("refused too")
		expectText(t, "the screen", terminal.Screen(), keyName)
		expectAbsent(t, "the screen", terminal.Screen(), "ended the wait")
		queue("", openPR, "2 queued")
		if !host.IsOMP() {
			terminal.Submit("/reload")
			terminal.AwaitScreen("Reloaded")
			terminal.AwaitScreen("2 queued")
		}
		expectText(t, "the screen", terminal.Screen(), openPR)
		w.Provider.Recover()
		terminal.Submit("/quota-resume check")
		terminal.AwaitScreen("Did " + openPR)
		expect(t, "the prompts that ran", ordersRun(w), migrate+", "+writeDocs+", "+openPR)
	})
}
