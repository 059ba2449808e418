package e2e

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// withoutAPiece loads pi-valet into a host from which it cannot see the piece that the file "piece" names.
// The host itself keeps the piece, as a release that had renamed it would. After "!", the piece throws instead.
const withoutAPiece = `import { readFileSync } from "node:fs";
import valet from %q;

const piece = () => readFileSync(%q, "utf8");
const views = new WeakMap();
function view(target, name) {
	if (!views.has(target)) views.set(target, new Proxy(target, { get(_, key) {
		const value = target[key];
		if (piece() === name + "." + String(key)) return undefined;
		if (piece() === "!" + name + "." + String(key)) return () => { throw new Error("broken on purpose"); };
		if (name === "pi" && key === "on") return (event, handler) => target.on(event, (e, ctx) => handler(e, view(ctx, "ctx")));
		if (name === "pi" && key === "pi" && value) return view({ ...value }, "exports");
		if (key === "AgentRegistry") return { global: () => ({ list: () => value.global().list().map((ref) => ({ ...ref, session: ref.session && view(ref.session, "session") })) }) };
		if (["sessionManager", "modelRegistry", "ui", "extensionRunner"].includes(key) && value) return view(value, key);
		if (key === "settings" && piece() === "settings") return {};
		return typeof value === "function" ? value.bind(target) : value;
	} }));
	return views.get(target);
}
export default (pi) => valet(view(pi, "pi"));
`

const noWaitInPlace = "subagents and scripts do not wait"

func without(w *harness.World, piece string) (extension string, takeAway func(piece string)) {
	takeAway = func(piece string) { w.WriteFile(filepath.Join(w.Root, "piece"), piece) }
	takeAway(piece)
	source := fmt.Sprintf(withoutAPiece, filepath.Join(harness.Checkout(), "extension", "index.ts"), filepath.Join(w.Root, "piece"))
	return w.WriteFile(filepath.Join(w.Root, "without.ts"), source), takeAway
}

func startWithout(w *harness.World, piece string) (s *harness.Session, takeAway func(piece string)) {
	extension, takeAway := without(w, piece)
	return w.Start(harness.Bare(), harness.Extension(extension)), takeAway
}

func TestEachMissingPieceOfAHostTurnsOffOnlyWhatNeedsIt(t *testing.T) {
	const (
		off, noNames, localNames = "pi-valet is off", "sessions are not named", "names are made without a model"
		noResume, noPermissions  = "stopped turns do not resume", "needs the tools and permissions"
		noReload, noRivals       = "opened again by hand", "are not noticed"
	)
	both := map[string]string{
		"sessionManager.getEntries": off, "sessionManager.getLeafId": off, "pi.appendEntry": off, "ctx.isIdle": off,
		"pi.getSessionName": noNames, "pi.getThinkingLevel": localNames,
		"ctx.getContextUsage": noResume, "pi.getActiveTools": noPermissions, "ui.setStatus": "the footer",
	}
	own := map[harness.Host]map[string]string{
		harness.Pi: {
			"pi.setSessionName": noNames, "pi.sendMessage": noResume, "ui.onTerminalInput": noResume, "modelRegistry.getApiKeyAndHeaders": noResume,
			"ctx.isProjectTrusted": noPermissions, "pi.sendUserMessage": noReload, "pi.getCommands": noRivals,
			"modelRegistry.getAvailable": localNames, "pi.getAllTools": "subagent packages",
		},
		harness.OMP: {
			"exports.AgentRegistry": noResume, "session.retry": noResume, "extensionRunner.emitBeforeAgentStart": noResume, "settings": noPermissions,
			"sessionManager.onSessionNameChanged": noNames, "sessionManager.captureState": noNames, "session.getPlanModeState": noPermissions,
			"extensionRunner.createCommandContext": noReload, "extensionRunner.extensions": noRivals, "sessionManager.appendModelUsage": "not counted",
			"session.prompt": noWaitInPlace, "session.abort": noWaitInPlace, "session.sendUserMessage": "that an extension sent",
			"ctx.models": localNames, "ctx.getSystemPrompt": noResume, "ctx.getAsyncJobSnapshot": "background job", "session.settleAsyncWork": "background job",
			"session.switchSession": "notices", "sessionManager.appendCustomEntry": "may hide work",
			"session.runModeExitTeardown": "queued prompts are sent into a limit",
		},
	}
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := harness.NewWorld(t, host, harness.Claude)
		s, takeAway := startWithout(w, "nothing")
		pieces := maps.Clone(both)
		maps.Copy(pieces, own[host])
		for _, piece := range slices.Sorted(maps.Keys(pieces)) {
			takeAway(piece)
			s.Call("new_session", nil)
			_, version, _ := strings.Cut(string(host), "-")
			expectText(t, "the warning without "+piece, s.AwaitNotice(" lacks ").Text, version, pieces[piece])
			s.Ask(task)
			if loss := pieces[piece]; loss != off && loss != noNames {
				s.AwaitName("")
			}
		}
		expect(t, "warnings", len(s.Notices(" lacks ")), len(pieces))
		expect(t, "errors", fmt.Sprint(s.Notices("met an error")), "[]")
	})
}

func TestATurnResumesOnAHostThatCannotNameIt(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.OMP, harness.Claude)
	w.Provider.Queue(fake.Exhaust(w.ShortLimit()))
	s, _ := startWithout(w, "sessionManager.captureState")
	s.Prompt(task)
	s.AwaitReply(fake.DefaultText)
	expect(t, "the name", s.Name(), "")
	expectText(t, "the log", w.Log(), `"method":"HostTitler"`, `"on":true`)
}

func TestAScriptThatCannotWaitSaysSoAndCanBeResumed(t *testing.T) {
	for _, piece := range []string{"session.prompt", "session.abort"} {
		t.Run(piece, func(t *testing.T) {
			t.Parallel()
			w := quickWorld(t, harness.OMP, harness.Claude)
			w.Provider.Queue(fake.Bash("echo ran >> ran.txt"), fake.Exhaust(time.Hour))
			extension, _ := without(w, piece)
			result := w.Spawn(w.HostCommand(harness.Bare(), harness.Extension(extension), harness.Args(waitFlag, "-p", task))).Wait()
			expectResult(t, result, 1, "lacks "+piece, noWaitInPlace, "pi-valet resume")
			expect(t, "it promised to resume", strings.Contains(result.Stderr, "The turn resumes"), false)

			w.Provider.Recover()
			expectResult(t, w.Valet("resume", "--last"), 0)
			expect(t, "the tool's work", w.ReadFile("ran.txt"), "ran\n")
		})
	}
}

func TestAnExceptionIsReportedOnce(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := quickWorld(t, host, harness.Claude)
		s, takeAway := startWithout(w, "nothing")
		// The first breaks a handler, and the second an effect.
		for piece, where := range map[string]string{"!pi.getActiveTools": "agent_", "!pi.appendEntry": "SetName"} {
			takeAway("nothing")
			s.Call("new_session", nil)
			quotaStatus(s)
			takeAway(piece)
			s.Ask(task)
			s.Ask("And the logout")
			expectText(t, "the warning", s.AwaitNotice("("+where).Text, "met an error in", "broken on purpose")
			expect(t, "warnings of "+where, len(s.Notices("("+where)), 1)
		}
		expectText(t, "the log", w.Log(), `"method":"Fault"`, "broken on purpose")
	})
}

func TestAnEnginesCrashReachesTheLogAndTheWarning(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	s := w.Start(asEngine(t, w, `printf 'panic: out of cheese\n\ngoroutine 1 [running]:\n' >&2; exit 2`))
	expectText(t, "the warning", s.AwaitNotice("pi-valet is off").Text, "keeps stopping (panic: out of cheese)")
	expectText(t, "the log", w.Log(), "goroutine 1 [running]", "exit status 2")
}
