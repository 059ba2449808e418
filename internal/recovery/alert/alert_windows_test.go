package alert

import (
	"os"
	"strings"
	"testing"

	"github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

func TestABatchFileGetsTheMessageAsText(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, script := range []string{"@echo %1 >told", "@set message=%~1\r\n@echo %message% >told"} {
		sessiontest.Write(t, "tell.cmd", script+"\r\n")
		problem := run(`Done (a" & echo ran >hacked & "%OS%)`, "./tell.cmd")
		_, missing := os.Stat("hacked")
		if told, _ := os.ReadFile("told"); problem != "" || missing == nil || !strings.Contains(string(told), "echo ran") {
			t.Errorf("%s: it was told %q, and the problem is %q", script, told, problem)
		}
	}
}
