package program

import (
	"strings"
	"testing"
)

func TestBatchFilesGetEachArgumentWhole(t *testing.T) {
	for arg, want := range map[string]string{
		`plain`:          `"plain"`,
		``:               `""`,
		`C:\R & D\a.ts`:  `^^^"C:\R^^^ ^^^&^^^ D\a.ts^^^"`,
		`C:\dir\`:        `"C:\dir\\"`,
		`say "hi"|%OS%!`: `^^^"say^^^ \^^^"hi\^^^"^^^|^^^%OS^^^%^^^!^^^"`,
		`a\"b`:           `^^^"a\\\^^^"b^^^"`,
	} {
		got, err := batchCommandLine(`C:\A & B\pi.cmd`, []string{arg})
		if want = `cmd.exe /d /v:off /s /c ""C:\A & B\pi.cmd" ` + want + `"`; got != want || err != nil {
			t.Errorf("%s: got %s, %v\nwant %s", arg, got, err, want)
		}
	}
	if got, _ := batchCommandLine(`C:\%OS% b\pi.cmd`, nil); got != `cmd.exe /d /v:off /s /c "C:\^%OS^%^ b\pi.cmd"` {
		t.Errorf("a path that names a variable: got %s", got)
	}
	if _, err := batchCommandLine("pi.cmd", []string{"two\nlines"}); err == nil || !strings.Contains(err.Error(), "line break") {
		t.Errorf("a line break, at which cmd.exe would cut the command, gave %v", err)
	}
}

func TestTextWithoutBatchSyntaxNeedsOnlyItsQuotes(t *testing.T) {
	got, _ := batchCommandLine("tell.cmd", []string{withoutBatchSyntax(`Done (a" & calc | %OS% ^<x>!)`)})
	if want := `cmd.exe /d /v:off /s /c ""tell.cmd" "Done [a' + calc /  percentOS percent [x].]""`; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}
