package herdr

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pi-valet/pi-valet/internal/host/herdr/herdrtest"
)

func inPane(t *testing.T) (*herdrtest.Server, *Pane) {
	server := herdrtest.Start(t)
	for _, variable := range server.Env() {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	return server, FromEnv()
}

// settle waits until the sender has ended.
func settle(p *Pane) {
	p.mu.Lock()
	idle := p.idle
	p.mu.Unlock()
	if idle != nil {
		<-idle
	}
}

func TestReportsAndClears(t *testing.T) {
	server, pane := inPane(t)
	const name = `修复 "login"`
	pane.SetName(name)
	pane.SetStateLabel("resumes 14:05", time.Hour)
	settle(pane)
	pane.SetStateLabel("resumes Monday", 72*time.Hour)
	settle(pane)
	pane.Close()
	settle(pane)
	pane.SetName("too late")
	settle(pane)

	want := []herdrtest.State{
		{Name: name},
		{Name: name, Label: "resumes 14:05", LabelTTL: time.Hour},
		{Name: name, Label: "resumes Monday", LabelTTL: maxTTL},
		{Label: "resumes Monday", LabelTTL: maxTTL},
		{},
	}
	if got := server.History(); !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestValuesAreFitToShow(t *testing.T) {
	server, pane := inPane(t)
	for name, want := range map[string]string{
		"\x1b[31mred\nline":            "red line",
		strings.Repeat("x", 79) + "🇯🇵": strings.Repeat("x", 79),
		" ":                            "",
	} {
		pane.SetName(name)
		if settle(pane); server.State().Name != want {
			t.Errorf("%q is shown as %q", name, server.State().Name)
		}
	}
}

func TestHungHerdrGetsOnlyTheLatest(t *testing.T) {
	server, pane := inPane(t)
	server.StopReplying()
	for i := range 1000 {
		pane.SetName(fmt.Sprint(i))
	}
	settle(pane)
	if history := server.History(); len(history) > 10 || server.State().Name != "999" {
		t.Errorf("%d reports, ending in %+v", len(history), server.State())
	}
	pane.Close()
	if settle(pane); server.State().Name != "" {
		t.Errorf("not cleared: %+v", server.State())
	}
}

func TestSilentPaneClearsNothing(t *testing.T) {
	server, pane := inPane(t)
	if err := pane.Check(); err != nil {
		t.Error(err)
	}
	pane.Close()
	if got := server.History(); len(got) != 0 {
		t.Errorf("a process that never reported sent %+v", got)
	}
}

func TestOutsideHerdr(t *testing.T) {
	for _, unset := range []string{"HERDR_ENV", "HERDR_SOCKET_PATH", "HERDR_PANE_ID"} {
		server, _ := inPane(t)
		t.Setenv(unset, "")
		pane := FromEnv()
		pane.SetName("name")
		pane.SetStateLabel("label", time.Minute)
		pane.Close()
		if pane != nil || pane.Check() != nil || len(server.History()) != 0 {
			t.Errorf("active without %s", unset)
		}
	}
}

func TestHerdrIsGone(t *testing.T) {
	inPane(t)
	t.Setenv("HERDR_SOCKET_PATH", filepath.Join(t.TempDir(), "gone"))
	pane := FromEnv()
	pane.SetName("name")
	pane.Close()
	if pane.Check() == nil {
		t.Error("Check connected to nothing")
	}
}
