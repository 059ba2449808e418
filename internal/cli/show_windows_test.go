package cli

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

func TestThePagerNeedsNoShAndMayBeQuitEarly(t *testing.T) {
	t.Setenv("PAGER", "echo paged")
	t.Setenv("TERM", "xterm")
	out, err := os.Create(filepath.Join(t.TempDir(), "out"))
	sessiontest.Must(t, err)
	defer out.Close()
	err = paged(&streams{out: out, err: out, outTTY: true}, func(w io.Writer) error {
		_, err := w.Write(make([]byte, 1<<20))
		return err
	})
	if got := sessiontest.Content(t, out.Name()); got != "paged\r\n" || err != nil {
		t.Errorf("got %.20q, %v", got, err)
	}
}
