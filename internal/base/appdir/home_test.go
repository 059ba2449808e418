package appdir

import (
	"path/filepath"
	"testing"

	"github.com/pi-valet/pi-valet/internal/base/usertest"
)

func TestExpandHome(t *testing.T) {
	home := usertest.NewHome(t)
	bin := filepath.Join(home, "bin")
	for path, want := range map[string]string{"~": home, "~/bin": bin, filepath.Join("~", "bin"): bin, "~bin": "~bin", "a/~": "a/~", "": ""} {
		if got, err := ExpandHome(path); got != want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", path, got, err, want)
		}
	}
}

func TestShortenHome(t *testing.T) {
	home := usertest.NewHome(t)
	bin, short := filepath.Join(home, "bin"), filepath.Join("~", "bin")
	for s, want := range map[string]string{
		home: "~", bin: short, "run `" + bin + "` in " + bin: "run `" + short + "` in " + short,
		home + "2": home + "2", "'" + bin + "'": "'" + bin + "'", "/backup" + bin: "/backup" + bin,
	} {
		if got := ShortenHome(s); got != want {
			t.Errorf("%q: got %q, want %q", s, got, want)
		}
	}
}
