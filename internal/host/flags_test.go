package host

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pi-valet/pi-valet/internal/base/usertest"
)

func TestWhatIsRepeatedOfACommandLine(t *testing.T) {
	dir, _ := filepath.Abs(".")
	home := usertest.NewHome(t)
	for _, c := range []struct {
		kind                      Kind
		words, repeated, withheld []string
	}{
		{Pi, []string{"-p", "Fix it", "--model", "p/m", "--tools", "read"}, nil, nil},
		{Pi, []string{"-e", "flags.go", "-e", "npm:guard", "-nc"}, []string{"--extension", filepath.Join(dir, "flags.go"), "--extension", "npm:guard", "--no-context-files"}, nil},
		{Pi, []string{"--append-system-prompt=Be brief", "--name", "-e"}, []string{"--append-system-prompt", "Be brief"}, nil},
		{Pi, []string{"--api-key", "", "--sandbox=strict", "--plan"}, nil, []string{"--api-key", "--sandbox", "--plan"}},
		{OMP, []string{"--plan", "p/m", "--approval-mode", "write"}, []string{"--plan", "p/m"}, nil},
		{OMP, []string{"--tools", "read", "-e", "~/a.ts", "-e", "gone.ts"}, []string{"--tools", "read", "--extension", filepath.Join(home, "a.ts"), "--extension", filepath.Join(dir, "gone.ts")}, nil},
		{Pi, []string{"--agent-dir", "headless", "--wait-for-quota", "--advisor"}, []string{"--agent-dir", filepath.Join(dir, "headless")}, []string{"--advisor"}},
		{
			OMP,
			strings.Fields("--advisor --prewalk --prewalk-into p/m --plan-yolo --plan-yolo-into -e --restore --no-ui --system-prompt-template pi.go --wait-for-quota"),
			[]string{"--advisor", "--prewalk", "--prewalk-into", "p/m", "--system-prompt-template", filepath.Join(dir, "pi.go")},
			nil,
		},
		{
			OMP,
			strings.Fields("--max-cost 5 --warn-cost=4 --no-judge --no-spotlight --wait-async --motion off --max-fps 30 --spinner-interval 80 --goal ship"),
			strings.Fields("--max-cost 5 --warn-cost 4 --no-judge --no-spotlight"),
			nil,
		},
		{Pi, []string{"- a list item", "--", "--no-skills"}, nil, nil},
	} {
		args := ParseArgs(c.kind, c.words, dir)
		if got := args.Repeated().Words(); !slices.Equal(got, c.repeated) {
			t.Errorf("%q repeats %q, want %q", c.words, got, c.repeated)
		}
		if got := args.Withheld(); !slices.Equal(got, c.withheld) {
			t.Errorf("%q withholds %q, want %q", c.words, got, c.withheld)
		}
	}
}

func TestAnExtensionsFlagsPassAsTyped(t *testing.T) {
	words := []string{"--sandbox=strict", "--level", "3", "--api-key", "k"}
	if got := ParseArgs(Pi, words, "").Words(); !slices.Equal(got, words) {
		t.Errorf("got %q, want %q", got, words)
	}
}

func TestOMPIsNeverGivenNoTools(t *testing.T) {
	for _, c := range []struct {
		kind        Kind
		words, want []string
	}{
		{OMP, []string{"--no-tools", "--no-lsp"}, []string{"--no-lsp", "--tools", ""}},
		{OMP, []string{"--no-tools", "--tools", "read"}, []string{"--tools", "read"}},
		{Pi, []string{"--no-tools"}, []string{"--no-tools"}},
	} {
		if got := ParseArgs(c.kind, c.words, "").KeepingExtensions(c.kind).Words(); !slices.Equal(got, c.want) {
			t.Errorf("%q becomes %q, want %q", c.words, got, c.want)
		}
	}
}
