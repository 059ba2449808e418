package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

// moveAgentDir takes the host's settings and logins out of their usual place.
func moveAgentDir(t *testing.T, w *harness.World) {
	moved := filepath.Join(w.Root, "my agent")
	orFail(t, os.Rename(w.AgentDir, moved))
	w.AgentDir = moved
}

func TestResumeUsesTheLoginsOfPisAgentDirFlag(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.Pi, harness.Claude)
	moveAgentDir(t, w)
	w.WriteFile(filepath.Join(w.Home, ".pi/agent/quota-auto-continue.json"), quickQuota)
	file := stopInPrintMode(w, harness.Args("--agent-dir", "../my agent"))
	expectResult(t, w.Valet("resume", file.Path), 0)
	expectCleanResume(t, w, file)
}

func TestOMPsDotenvDirectoryAndNewerFlags(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.OMP, harness.Claude)
	moveAgentDir(t, w)
	w.WriteFile(filepath.Join(w.Home, ".env"), `PI_CODING_AGENT_DIR="`+w.AgentDir+`"`+"\n")
	w.WriteFile("prompt.hbs", "You answer like a pirate.")
	expectText(t, "install", w.Valet("install").Stdout, filepath.Join(w.AgentDir, "extensions", "pi-valet"))

	file := stopInPrintMode(w, harness.Bare(), harness.Args("--no-prewalk", "--system-prompt-template", "prompt.hbs"))
	expectResult(t, w.Valet("resume", "--last"), 0)
	expectCleanResume(t, w, file)
	expectText(t, "the resumed request", turns(w, 200)[0].Body, "You answer like a pirate.")
}

func TestResumeNeverGuessesOMPsApprovalMode(t *testing.T) {
	t.Parallel()
	w := quickWorld(t, harness.OMP, harness.Claude)
	file := stopInPrintMode(w, harness.Args("--approval-mode", "always-ask"))
	w.WriteFile(file.Path, regexp.MustCompile(`"approvalMode":"[^"]+"`).ReplaceAllString(w.ReadFile(file.Path), `"approvalMode":""`))
	w.Provider.Queue(fake.Bash("echo ran > ran"))

	expectResult(t, w.Valet("resume", file.Path), 1, "-- --approval-mode always-ask")
	expectResult(t, w.Valet("resume", file.Path, "--", "--approval-mode", "ask"), 1, `no approval mode "ask"`)
	expectResult(t, w.Valet("resume", file.Path, "--", "--approval-mode", "always-ask"), 0, "Declined a dialog")
	expect(t, "the tool's file", w.ReadFile("ran"), "")
}
