package usertest

import "testing"

// NotAsRoot skips the test, as Windows has no file modes.
func NotAsRoot(t *testing.T, _ func()) { t.Skip("needs file modes") }
