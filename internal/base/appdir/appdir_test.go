package appdir

import (
	"os"
	"testing"
)

func TestCacheDirBecomesPrivate(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
	if path, err := CachePath(); err != nil || os.MkdirAll(path, 0o755) != nil {
		t.Fatalf("cannot create %s: %v", path, err)
	}
	dir, err := CacheDir()
	if info, _ := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("got %v, %v", info, err)
	}
}
