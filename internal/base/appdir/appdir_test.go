package appdir

import (
	"os"
	"runtime"
	"testing"

	"github.com/pi-valet/pi-valet/internal/base/usertest"
)

func TestCacheDirBecomesPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs file modes")
	}
	usertest.NewHome(t)
	if path, err := CachePath(); err != nil || os.MkdirAll(path, 0o755) != nil {
		t.Fatalf("cannot create %s: %v", path, err)
	}
	dir, err := CacheDir()
	if info, _ := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("got %v, %v", info, err)
	}
}
