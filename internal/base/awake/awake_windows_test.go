package awake

import "testing"

func TestWindowsGrantsTheLock(t *testing.T) {
	var k Keeper
	if k.Want(true); k.IsOn() == onBattery() {
		t.Errorf("on is %t, and on battery %t", k.IsOn(), onBattery())
	}
	if k.Want(false); k.IsOn() {
		t.Error("still on")
	}
}
