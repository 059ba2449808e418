package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

var soakSeed = flag.Uint64("soak.seed", 0, "the seed of the soak's kills and suspensions; 0 takes one from the clock")

const (
	soakSteps = 2
	allSteps  = "step 1\nstep 2\n"
	soakLimit = 15 * time.Second
	// soakWindow is how many requests the quota lasts, until it has run out three times.
	soakWindow = 7
)

// soakTask is one session's work: some tool calls, and then a reply.
type soakTask struct {
	fruit, dir string
	host       harness.Host
	delegates  bool
	// by is the package that runs its subagent, if one does.
	by *subagentPackage
	// queues means that a second prompt is queued behind it.
	queues bool
	file   harness.SessionFile
	// open is nil while the session is closed.
	open *harness.Session
	// mayBeCutOff is set once a process that could have been running it has been ended.
	mayBeCutOff bool
}

type soak struct {
	t      *testing.T
	w      *harness.World
	random *rand.Rand
	tasks  []*soakTask
	// waiter is the `pi-valet resume --all` that has the closed sessions.
	waiter *harness.Process
	// lastLimit is closed once the quota has run out for the last time.
	lastLimit chan struct{}
}

// It does not run in parallel, as fifteen sessions need the whole machine.
func TestSoak(t *testing.T) {
	seed := *soakSeed
	if seed == 0 {
		seed = uint64(time.Now().UnixNano())
	}
	t.Logf("to repeat these choices: go test ./e2e -run TestSoak -soak.seed=%d", seed)
	k := &soak{t: t, w: harness.NewWorld(t, harness.Pi, harness.Claude), random: rand.New(rand.NewPCG(seed, 0)), lastLimit: make(chan struct{})}
	w := k.w
	w.Patience = 4 * time.Minute
	w.AddHost(harness.OMP)
	// The parents work on Codex, so that it is their subagents that wait.
	w.Provider.SeparateQuotaAt(fake.CodexHost)
	w.Provider.AnswerTurns(k.model())
	w.Provider.ExhaustUntil(time.Now().Add(time.Hour))
	expectResult(t, w.Valet("install"), 0)
	k.startTasks()
	k.waiter = spawnValet(w, "resume", "--all")
	w.Await("every task to wait", func() bool { return statusJSON(w).Get("[waiting.#,subagents.#]").Raw == "[8,7]" })
	w.Provider.ExhaustUntil(time.Now().Add(soakLimit))
	expectResult(t, w.Valet("usage"), 0)

	for mishaps := 0; !k.isPastLastReset() || mishaps < 12; mishaps++ {
		if mishaps == 60 {
			t.Fatalf("the tasks have stopped using the quota:\n%s", w.Valet("status").Stdout)
		}
		time.Sleep(k.upTo(8 * time.Second))
		k.mishap()
	}

	// The morning after, the user runs what status recommends, and waits.
	k.waiter.Wait()
	k.waiter = spawnValet(w, "resume", "--all")
	k.waiter.Wait()
	w.Await("every task to have finished, or to need the user", func() bool {
		time.Sleep(time.Second)
		needsYou := statusPart(w, "Needs you")
		return statusPart(w, "Will resume") == "" && !slices.ContainsFunc(k.tasks, func(task *soakTask) bool {
			return task.replies() == 0 && !strings.Contains(needsYou, task.fruit) && !k.wasEndedAfterItsWait(task)
		})
	})
	t.Logf("the morning after:\n%s", w.Valet("status").Stdout)
	for _, task := range k.tasks {
		k.check(task)
	}
}

func (k *soak) upTo(most time.Duration) time.Duration {
	return time.Duration(k.random.Int64N(int64(most)))
}

func (k *soak) isPastLastReset() bool {
	select {
	case <-k.lastLimit:
		return time.Now().After(k.w.Provider.ResetAt())
	default:
		return false
	}
}

func (k *soak) model() func(fake.Request) fake.Reply {
	requests := 0
	return func(r fake.Request) fake.Reply {
		fruit, calls := fruitOf(r), len(r.Texts(fake.ToolCall))
		isOMP, isChild := strings.Contains(r.Body, `"name":"task"`), strings.Contains(fmt.Sprint(r.Texts(fake.User)), "for your parent")
		if r.Host == fake.CodexHost {
			by := k.tasks[slices.IndexFunc(k.tasks, func(task *soakTask) bool { return task.fruit == fruit })].by
			tasks := []any{map[string]any{"agent": "helper", "task": "Count the " + fruit + " for your parent"}}
			switch {
			case strings.Contains(fmt.Sprint(r.Conversation), "Result of "+fruit):
				return fake.Text("Seven " + fruit + ".")
			case calls > 0:
				return fake.Text("No result so far.")
			case by != nil:
				return by.delegate("Count the " + fruit + " for your parent")
			case isOMP:
				return fake.Call("task", map[string]any{"context": "None.", "tasks": tasks})
			}
			return fake.Call("subagent", map[string]any{"tasks": tasks})
		}
		switch requests++; {
		case requests == 2*soakWindow:
			close(k.lastLimit)
			fallthrough
		case requests == soakWindow:
			return fake.Exhaust(soakLimit)
		case strings.Contains(fmt.Sprint(r.Texts(fake.User)), "Weigh them"):
			return fake.Text("Two pounds.")
		case calls < soakSteps:
			return fake.Bash(fmt.Sprintf("echo step %d >> ran.txt; sleep 1", calls+1))
		case isChild && strings.Contains(r.Body, `yield"`):
			return fake.Call("yield", map[string]any{"data": "Result of " + fruit})
		case isChild:
			return fake.Text("Result of " + fruit)
		}
		return fake.Text("Seven " + fruit + ".")
	}
}

// use has the world start a host from now on.
func (k *soak) use(host harness.Host) {
	k.w.Host, k.w.AgentDir = host, filepath.Join(k.w.Home, "."+host.Command(), "agent")
}

// startTasks gives each host two closed sessions, two open ones with a queue and two with a subagent, and Pi three whose subagent a package runs.
func (k *soak) startTasks() {
	w := k.w
	k.use(harness.Pi)
	fruits := strings.Fields("apples pears plums figs limes dates grapes melons mangos lemons peaches quinces kiwis olives guavas")
	packages := []subagentPackage{{piSubagents, false}, {piSubagents, true}, {tintinweb, true}}
	w.WriteFile(piSubagentsConfig(w), `{"toolActivation": "eager"}`)
	for i, fruit := range fruits {
		task := &soakTask{fruit: fruit, dir: filepath.Join(w.Project, fruit), host: currentHosts[i%2], delegates: i%3 == 2, queues: i%3 == 1}
		if i >= 12 {
			task.host, task.delegates, task.queues, task.by = harness.Pi, true, false, &packages[i-12]
		}
		k.tasks = append(k.tasks, task)
	}
	for _, task := range k.tasks {
		fruit := task.fruit
		k.use(task.host)
		w.QuotaConfig(quickQuota)
		w.NamingConfig(`{"model": "local"}`)
		w.WriteFile(filepath.Join(w.AgentDir, "agents", "helper.md"), "---\nname: helper\ndescription: Helps\nmodel: "+task.host.Model(harness.Claude)+"\n---\nDo the task.\n")
		orFail(k.t, os.Mkdir(task.dir, 0o700))
		if !task.delegates && !task.queues {
			task.file = stopCounting(k.t, w, fruit, fruit, harness.Bare())
			continue
		}
		options := []harness.Option{harness.Bare(), harness.Dir(task.dir)}
		if task.delegates {
			options = append(options, harness.Args("--model", task.host.Model(harness.Codex)))
		}
		if task.by != nil {
			options = append(options, harness.Extension(task.by.path()))
		} else if task.delegates && !task.host.IsOMP() {
			options = append(options, harness.Extension(filepath.Join(harness.Checkout(), ".tools", "pi-"+task.host.Version(),
				"node_modules/@earendil-works/pi-coding-agent/examples/extensions/subagent/index.ts")))
		}
		task.open = w.Start(options...)
		task.open.Prompt("Count the " + fruit)
		task.open.AwaitNotice("sage limit")
		if task.queues {
			followUp(task.open, "Weigh them")
			task.open.AwaitStatus("1 queued")
		}
		task.file = task.open.File()
	}
}

func (k *soak) mishap() {
	task, kind, pause := k.tasks[k.random.IntN(len(k.tasks))], k.random.IntN(6), k.upTo(6*time.Second)
	say := func(what string) { k.t.Logf("%s %s: %s", time.Now().Format(time.TimeOnly), task.fruit, what) }
	switch s := task.open; {
	case s == nil && kind < 2:
		say("its waiter is suspended")
		suspend(k.waiter, pause)
	case s == nil && kind < 3:
		say("its waiter is killed, and run again")
		k.waiter.Kill()
		for _, other := range k.tasks {
			other.mayBeCutOff = other.mayBeCutOff || other.open == nil
		}
		k.waiter = spawnValet(k.w, "resume", "--all")
	case s == nil:
		say("it is opened")
		k.use(task.host)
		task.open, task.mayBeCutOff = k.w.Start(harness.Bare(), harness.Dir(task.dir), harness.Open(task.file)), true
	case kind < 2:
		say("its host is suspended")
		suspend(s.Process, pause)
	case kind < 3:
		say("its engine is killed")
		s.KillEngine()
	case kind < 4:
		say("its host quits")
		s.Close()
		task.open, task.mayBeCutOff = nil, true
	default:
		say("its host is killed")
		s.Kill()
		task.open, task.mayBeCutOff = nil, true
	}
}

func suspend(p *harness.Process, length time.Duration) {
	p.Pause()
	time.Sleep(length)
	p.Continue()
}

func (task *soakTask) replies() (n int) {
	for _, message := range task.file.Messages("assistant") {
		n += strings.Count(message.Get("message.content").Raw, "Seven "+task.fruit)
	}
	return n
}

// wasEndedAfterItsWait reports whether a parent was ended once its subagent's wait was over, which no quota had a part in.
// The wait of a package's subagent lasts for one request.
func (k *soak) wasEndedAfterItsWait(task *soakTask) bool {
	return task.delegates && task.mayBeCutOff && (task.by != nil || k.w.ReadFile(filepath.Join(task.dir, "ran.txt")) == allSteps)
}

func (k *soak) check(task *soakTask) {
	t, w := k.t, k.w
	ran := w.ReadFile(filepath.Join(task.dir, "ran.txt"))
	needsYou := statusJSON(w).Get(fmt.Sprintf("ended.#(id==%q)", idOf(task.file)))
	isWeighed := k.checkQueue(task, needsYou)
	if task.replies() > 0 {
		expect(t, "replies about "+task.fruit, task.replies(), 1)
		expect(t, "the work on "+task.fruit, ran, allSteps)
		expect(t, task.fruit+" is counted, and needs the user", needsYou.Get("needsYou").Bool(), task.queues && !isWeighed)
		return
	}
	if !strings.HasPrefix(allSteps, ran) {
		t.Errorf("the work on %s is %q", task.fruit, ran)
	}
	if reason := needsYou.Get("reason").Str; !k.wasEndedAfterItsWait(task) && (!task.mayBeCutOff || !strings.Contains(reason, "cut off")) {
		t.Errorf("%s is not finished, for the untrue reason %q", task.fruit, reason)
	}
}

// checkQueue reports whether the queued prompt was answered. It must be sent once, after the task, or else be shown by status.
func (k *soak) checkQueue(task *soakTask, listed gjson.Result) bool {
	sent, saved := task.file.UserMessages()-1, k.w.ReadFile(task.file.Path)
	if !task.queues {
		expect(k.t, "further messages about "+task.fruit, sent, 0)
		return false
	}
	expect(k.t, "the times that the prompt after "+task.fruit+" was sent or is listed", sent+int(listed.Get("queued").Int()), 1)
	isWeighed := strings.Contains(saved, "Two pounds.")
	if (sent > 0 && task.replies() == 0) || (!isWeighed && !task.mayBeCutOff) {
		k.t.Errorf("the prompt after %s was sent %d times, after %d replies", task.fruit, sent, task.replies())
	}
	return isWeighed
}
