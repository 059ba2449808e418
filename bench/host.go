package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// benchHost measures what pi-valet costs a real host, against the fake provider.
func benchHost(b *bench) error {
	var run harness.Program
	defer run.Close()
	if err := b.start(harness.NewWorld(&run, harness.Pi, harness.Claude)); err != nil {
		return err
	}
	for _, host := range []harness.Host{harness.Pi, harness.OMP} {
		for _, entries := range []int{10, 20_000} {
			if err := b.turns(harness.NewWorld(&run, host, harness.Claude), entries); err != nil {
				return err
			}
		}
		b.resume(harness.NewWorld(&run, host, harness.Claude))
	}
	return nil
}

// start goes by the median ratio of pairs of starts, since a machine's speed drifts by more than the target.
func (b *bench) start(w *harness.World) error {
	const warmUps, pairs = 2, 101
	empty := filepath.Dir(w.WriteFile("empty/index.ts", "export default function () {}\n"))
	w.WriteFile("empty/package.json", `{"type": "module", "pi": {"extensions": ["./index.ts"]}}`)
	if result := w.Valet("install"); result.Code != 0 {
		return errors.New(result.Stderr)
	}
	// Out of the agent directory, it loads only when it is asked for.
	installed := filepath.Join(w.Root, "pi-valet")
	if err := os.Rename(filepath.Join(w.AgentDir, "extensions", "pi-valet"), installed); err != nil {
		return err
	}
	var base, ratios []float64
	for i := range warmUps + pairs {
		order := []string{empty, installed}
		if i%2 == 1 {
			slices.Reverse(order)
		}
		took := map[string]float64{}
		for _, extension := range order {
			d, err := timeToFirstReply(w, extension)
			if err != nil {
				return err
			}
			took[extension] = d.Seconds() * 1000
		}
		if i >= warmUps {
			base, ratios = append(base, took[empty]), append(ratios, took[installed]/took[empty])
		}
	}
	b.note("Pi's start, an empty extension", fmt.Sprintf("%7.1f ms", median(base)))
	ratio := median(ratios)
	b.check("Pi's start, pi-valet as installed", fmt.Sprintf("%7.3f×", ratio), "under 1.025×", ratio < 1.025)
	return nil
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func timeToFirstReply(w *harness.World, extension string) (time.Duration, error) {
	cmd := w.HostCommand(harness.Bare(), harness.Extension(extension), harness.Args("--mode", "rpc"), harness.Env("PI_VALET_LOG="))
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	began := time.Now()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return 0, err
	}
	fmt.Fprintln(stdin, `{"type":"get_state"}`)
	first, err := bufio.NewReader(stdout).ReadString('\n')
	took := time.Since(began)
	if !strings.Contains(first, `"success":true`) {
		err = errors.Join(err, fmt.Errorf("the first record is %q, not the reply", first))
	}
	return took, errors.Join(err, stdin.Close(), cmd.Wait())
}

// turns times runs of one tool call and one reply, under the default settings, and then looks at the idle engine.
func (b *bench) turns(w *harness.World, entries int) error {
	const warmUps, runs = 5, 30
	session := w.SessionFile(w.WriteFile("session.jsonl", conversation(w, entries)))
	s := w.Start(harness.Bare(), harness.Extension(filepath.Join(b.root, "bench", "stopwatch.ts")), harness.Open(session), harness.Env("PI_VALET_LOG="))
	defer s.Close()
	lap := func() float64 {
		s.Prompt("/lap")
		ms, _ := strconv.ParseFloat(strings.TrimPrefix(s.AwaitNotice("lap ").Text, "lap "), 64)
		return ms
	}
	engine := s.Engine()
	opening := lap()
	for i := range warmUps + runs {
		if i == warmUps {
			lap()
		}
		w.Provider.Queue(fake.Bash("true"))
		s.Ask("Fix the login timeout")
	}
	perRun, what := lap()/runs, fmt.Sprintf("%s, %d entries: ", w.Host, entries)
	s.AwaitName(fake.DefaultTitle)
	b.note(what+"opening", fmt.Sprintf("%7.2f ms", opening))
	b.check(what+"our time per run", fmt.Sprintf("%7.2f ms", perRun), "under 2 ms", perRun > 0 && perRun < 2)
	if w.Host != harness.Pi {
		return nil
	}
	return b.idle(what, engine)
}

// conversation is a session that was compacted shortly before its end, as a long one is.
func conversation(w *harness.World, entries int) string {
	var file strings.Builder
	const at = `"timestamp":"2026-01-01T00:00:00.000Z"`
	provider, model, _ := strings.Cut(w.Host.Model(w.Plan), "/")
	words := strings.Repeat("The login handler waits for the session store. ", 6)
	fmt.Fprintf(&file, `{"type":"session","version":3,"id":"bench",%s,"cwd":%q}`+"\n", at, w.Project)
	for i, parent := 0, "null"; i < entries; i, parent = i+1, fmt.Sprintf(`"%08x"`, i) {
		body := fmt.Sprintf(`"type":"message","message":{"role":"user","content":%q,"timestamp":1}`, words)
		if i == entries-2 {
			body = fmt.Sprintf(`"type":"compaction","summary":%q,"firstKeptEntryId":"%08x","tokensBefore":1`, words, i-2)
		} else if i%2 == 1 {
			body = fmt.Sprintf(`"type":"message","message":{"role":"assistant","content":[{"type":"text","text":%q}],`+
				`"api":"anthropic-messages","provider":%q,"model":%q,"stopReason":"stop","timestamp":1,"usage":{"input":1,"output":1,`+
				`"cacheRead":0,"cacheWrite":0,"totalTokens":2,"cost":{"input":0,"output":0,"cacheRead":0,"cacheWrite":0,"total":0}}}`, words, provider, model)
		}
		fmt.Fprintf(&file, `{"id":"%08x","parentId":%s,%s,%s}`+"\n", i, parent, at, body)
	}
	return file.String()
}

// idle reads Linux's accounts of a process.
func (b *bench) idle(what string, pid int) error {
	const settle, watch = 2 * time.Second, 10 * time.Second
	time.Sleep(settle)
	before := sumOfStatus(pid, "task/*/status", "voluntary_ctxt_switches")
	time.Sleep(watch)
	wakeUps := sumOfStatus(pid, "task/*/status", "voluntary_ctxt_switches") - before
	megabytes := sumOfStatus(pid, "status", "VmRSS") * 1024 / 1e6
	if megabytes == 0 {
		return errors.New("measuring the idle engine needs Linux's /proc")
	}
	figure := fmt.Sprintf("%7.1f MB (%.1f its own), %.0f wake-ups in %v", megabytes, sumOfStatus(pid, "status", "RssAnon")*1024/1e6, wakeUps, watch)
	b.check(what+"idle engine", figure, "under 15 MB, none", megabytes < 15 && wakeUps == 0)
	return nil
}

func sumOfStatus(pid int, files, field string) (sum float64) {
	paths, _ := filepath.Glob(filepath.Join("/proc", strconv.Itoa(pid), files))
	for _, path := range paths {
		status, _ := os.ReadFile(path)
		_, rest, _ := strings.Cut(string(status), "\n"+field+":")
		var value float64
		_, _ = fmt.Sscan(rest, &value)
		sum += value
	}
	return sum
}

func (b *bench) resume(w *harness.World) {
	const slack = time.Second
	w.QuotaConfig(fmt.Sprintf(`{"minResumeDelaySeconds": 5, "resetSlackSeconds": %g}`, slack.Seconds()))
	w.Provider.ExhaustFor(w.ShortLimit())
	s := w.Start()
	defer s.Close()
	s.Prompt("Fix the login timeout")
	s.AwaitReply(fake.DefaultText)
	turns := w.Provider.Requests(fake.Turn)
	delay := turns[len(turns)-1].Time.Sub(w.Provider.ResetAt().Add(slack))
	b.check(string(w.Host)+": reset and slack to the retry", fmt.Sprintf("%7.1f ms", delay.Seconds()*1000), "under 1 s", delay >= 0 && delay < time.Second)
}
