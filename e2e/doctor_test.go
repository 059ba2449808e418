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

// The extensions are stand-ins with the replaced ones' names. Each would leave a file if it ran.
func TestDoctorAsksTheHostForItsExtensions(t *testing.T) {
	onHosts(t, harness.Hosts(), func(t *testing.T, host harness.Host) {
		w := harness.NewWorld(t, host, harness.Claude)
		const code = `import fs from "node:fs"; fs.writeFileSync(process.env.HOME + "/ran", "ran"); export default () => {};`
		writePackage := func(dir, name string) string {
			w.WriteFile(filepath.Join(dir, "src", "main.ts"), code)
			w.WriteFile(filepath.Join(dir, "package.json"), `{"name": "`+name+`", "version": "1.0.0", "pi": {"extensions": ["./src/main.ts"]}}`)
			return dir
		}
		linked := writePackage(filepath.Join(w.Home, "src", "namer"), "pi-session-namer")
		runInside(t, w, host.Command(), harness.Args("install", linked))
		orFail(t, os.RemoveAll(filepath.Join(w.Home, "ran")))
		loose := w.WriteFile(filepath.Join(w.AgentDir, "extensions", "pi-session-rename.ts"), code)
		project := filepath.Join(w.Project, "."+host.Command())
		ofProject := writePackage(filepath.Join(project, "extensions", "quota"), "pi-quota-auto-continue")
		listed := writePackage(filepath.Join(w.Home, "src", "auto-name"), "@hank-warren/pi-auto-name")
		// The project's settings turn this copy off.
		w.WriteFile(filepath.Join(project, "extensions", "pi-valet.ts"), code)
		unlink := "`pi remove " + linked + "`"
		if host.IsOMP() {
			unlink = "`omp plugin uninstall pi-session-namer`"
			w.WriteFile(filepath.Join(project, "config.yml"), "extensions: ["+listed+"]\ndisabledExtensions: [extension-module:pi-valet]\n")
		} else {
			// A package that is missing makes Pi ask npm where it is.
			w.WriteFile(filepath.Join(project, "settings.json"), `{"extensions": ["`+listed+`", "-extensions/pi-valet.ts"],
				"npmCommand": ["/bin/sh", "-c", "echo ran > $HOME/ran"]}`)
			settings := filepath.Join(w.AgentDir, "settings.json")
			w.WriteFile(settings, strings.Replace(w.ReadFile(settings), `"packages": [`, `"packages": ["npm:missing",`, 1))
		}

		expectText(t, "install", w.Valet("install").Stdout, "still has pi-session-namer", unlink)
		orFail(t, os.RemoveAll(filepath.Join(w.AgentDir, "agent.db")))
		report := w.Valet("doctor", "--json").Stdout
		remedies := gjson.Get(report, `findings.#(check=="replaced")#.remedy`).Array()
		expect(t, "replaced extensions", len(remedies), 4)
		expectText(t, "the report", report, unlink, "delete "+loose, "delete "+ofProject, "take "+listed+" out of")
		expect(t, "copies", gjson.Get(report, `findings.#(check=="extension")#.status`).Raw, `["ok"]`)
		expect(t, "the file of an extension that ran", w.ReadFile(filepath.Join(w.Home, "ran")), "")
	})
}

func TestInstallAndDoctorSayThatTheHostHasTurnedItOff(t *testing.T) {
	onHosts(t, currentHosts, func(t *testing.T, host harness.Host) {
		w := harness.NewWorld(t, host, harness.Claude)
		if host.IsOMP() {
			settings := filepath.Join(w.AgentDir, "config.yml")
			w.WriteFile(settings, w.ReadFile(settings)+"\ndisabledExtensions: [extension-module:pi-valet]\n")
		} else {
			settings := filepath.Join(w.AgentDir, "settings.json")
			w.WriteFile(settings, strings.Replace(w.ReadFile(settings), "{", `{"extensions": ["-extensions/pi-valet/index.ts"],`, 1))
		}
		expectText(t, "install", w.Valet("install").Stdout, "is set not to load pi-valet")
		code, findings := doctorOn(w, "extension")
		expect(t, "exit code", code, 1)
		expectText(t, "the findings", findings, "is set not to load it")
	})
}
