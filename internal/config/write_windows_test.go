package config

import (
	"path/filepath"
	"testing"

	"github.com/pi-valet/pi-valet/internal/base/usertest"
)

func TestASettingIsSavedWhileItsFileIsRead(t *testing.T) {
	dir := dirWith(t, quotaName, "{}")
	usertest.ReadSlowly(t, filepath.Join(dir, quotaName))
	if err := SetQuota(dir, "pollMinutes", 2); err != nil {
		t.Error(err)
	}
}
