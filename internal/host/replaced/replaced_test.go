package replaced

import (
	"testing"

	"github.com/pi-valet/pi-valet/internal/protocol"
)

func TestACommonCommandCountsOnlyFromItsOwnPackage(t *testing.T) {
	for command, want := range map[protocol.OtherCommand]string{
		{Name: "quota-resume:2", Path: "/anywhere/index.ts"}:                "pi-quota-auto-continue",
		{Name: "auto-rename", Path: "/npm/@lystran/pi-session-rename/x.ts"}: "@lystran/pi-session-rename",
		{Name: "rename", Path: "/git/pi-extensions/pi-auto-name/index.ts"}:  "@hank-warren/pi-auto-name",
		{Name: "auto-rename", Path: "/extensions/file-tools.ts"}:            "",
		{Name: "rename", Path: "/extensions/file-tools.ts"}:                 "",
	} {
		got := ""
		for _, found := range Loaded([]protocol.OtherCommand{command}) {
			got += found.Package
		}
		if got != want {
			t.Errorf("%v: got %q, want %q", command, got, want)
		}
	}
}
