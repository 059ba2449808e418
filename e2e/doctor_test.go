package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// doctorOn runs doctor, and returns its exit code and its findings for one check, one on each line.
func doctorOn(w *harness.World, check string) (code int, findings string) {
	result := w.Valet("doctor", "--json")
	for _, f := range gjson.Get(result.Stdout, `findings.#(check=="`+check+`")#`).Array() {
		findings += f.Get("status").Str + ": " + f.Get("message").Str + "\n"
	}
	return result.Code, findings
}

// installWith installs the extension, and runs some code before the installed copy gets its host's API.
func installWith(w *harness.World, code string) {
	w.Valet("install")
	w.WriteFile(filepath.Join(w.AgentDir, "extensions", "pi-valet", "index.ts"),
		`import valet from "./extension/index.ts"; export default async (pi) => { `+code+`; await valet(pi); };`)
}

func TestDoctorLoadsTheInstalledExtension(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := harness.NewWorld(t, host, harness.Claude)
		w.Valet("install")
		w.WriteFile(filepath.Join(w.AgentDir, "extensions", "other.ts"), `import fs from "node:fs"; export default () => fs.writeFileSync(process.env.HOME + "/ran", "ran");`)
		code, findings := doctorOn(w, "loading")
		expect(t, "exit code", code, 0)
		expectText(t, "the findings", findings, "ok: ", host.Version()+" loads it")
		expect(t, "another extension's file", w.ReadFile(filepath.Join(w.Home, "ran")), "")
		expect(t, "model requests", len(w.Provider.Requests(fake.Turn))+len(w.Provider.Requests(fake.Title)), 0)
		expect(t, "sessions", len(w.SessionFiles()), 0)
	})
}

func TestDoctorReportsAnExtensionThatDoesNotWork(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := harness.NewWorld(t, host, harness.Claude)
		for code, want := range map[string]string{
			`pi.on("session_start", () => { throw new Error("broken on purpose"); })`: "threw in session_start: broken on purpose",
			`throw new Error("broken on purpose")`:                                    "broken on purpose",
			`pi.getActiveTools = () => { throw new Error("broken on purpose"); }`:     "broken on purpose",
			`pi.setSessionName = undefined`:                                           "so sessions are not named",
		} {
			installWith(w, code)
			exitCode, findings := doctorOn(w, "loading")
			expect(t, "exit code after "+code, exitCode, 1)
			expectText(t, "the findings after "+code, findings, "problem: ", want)
		}

		manifest := filepath.Join(w.AgentDir, "extensions", "pi-valet", "package.json")
		w.WriteFile(manifest, strings.Replace(w.ReadFile(manifest), gjson.Get(w.ReadFile(manifest), "version").Raw, `"0.1.0"`, 1))
		exitCode, findings := doctorOn(w, "extension")
		expect(t, "exit code with release 0.1.0 installed", exitCode, 1)
		expectText(t, "the findings", findings, "problem: 0.1.0 in ")
	})
}

func TestDoctorBeforeTheFirstLogin(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := harness.NewWorld(t, host, harness.Claude)
		for _, logins := range []string{"auth.json", "agent.db"} {
			orFail(t, os.RemoveAll(filepath.Join(w.AgentDir, logins)))
		}
		w.Valet("install")
		code, findings := doctorOn(w, "loading")
		expect(t, "exit code", code, 0)
		if host.IsOMP() {
			expectText(t, "the findings", findings, "advice: ", "without a login")
		} else {
			expectText(t, "the findings", findings, "ok: ", "loads it")
		}

		installWith(w, `throw new Error("broken on purpose")`)
		code, findings = doctorOn(w, "loading")
		expect(t, "exit code with a copy that does not load", code, 1)
		expectText(t, "the findings", findings, "problem: ", "broken on purpose")
	})
}
