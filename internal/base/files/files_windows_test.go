package files

import (
	"io"
	"os"
	"testing"

	"github.com/pi-valet/pi-valet/internal/base/usertest"
	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

func TestAReaderOnlyDelaysAChange(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, change := range map[string]func() error{
		"Replace": func() error { return Replace("shared", []byte("new")) },
		"Rename":  func() error { return Rename("other", "shared") },
		"Remove":  func() error { return Remove("shared") },
	} {
		Write(t, "shared", "old")
		Write(t, "other", "new")
		usertest.ReadSlowly(t, "shared")
		err := change()
		if got, _ := Read("shared"); err != nil || string(got) == "old" {
			t.Errorf("%s: %v, and the file has %q", name, err, got)
		}
	}
}

func TestAReaderThatStays(t *testing.T) {
	t.Chdir(t.TempDir())
	Write(t, "shared", "private")
	file, err := os.Open("shared")
	Must(t, err)
	defer file.Close()
	if Remove("shared") == nil {
		t.Error("Remove hid its failure")
	}
	if Must(t, Erase("shared")); Content(t, "shared") != "" {
		t.Error("Erase left the content")
	}
}

func TestOpenLetsOthersRemoveTheFile(t *testing.T) {
	t.Chdir(t.TempDir())
	Write(t, "shared", "old")
	file, err := Open("shared")
	Must(t, err)
	defer file.Close()
	Must(t, os.Remove("shared"))
	if got, err := io.ReadAll(file); string(got) != "old" {
		t.Errorf("the reader got %q, %v", got, err)
	}
}
