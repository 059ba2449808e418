//go:build unix

package awake

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

const runsItsCommand = `while [ "${1#-}" != "$1" ]; do shift; done; exec "$@"`

// standIn puts a script first on the PATH, and returns a function that gives the arguments of its runs.
func standIn(t *testing.T, name, script string) func() string {
	dir := t.TempDir()
	log := filepath.Join(dir, "log")
	if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\necho \"$*\" >>'"+log+"'\n"+script+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return func() string {
		data, _ := os.ReadFile(log)
		return string(data)
	}
}

func TestEachSystemsCommandHoldsTheLockUntilItIsReleased(t *testing.T) {
	const inhibit = "--what=idle --who=pi-valet --why=A stopped turn is about to resume cat\n"
	const old = `case $1 in --no-ask*) echo "unrecognized option '$1'" >&2; exit 1;; esac; `
	for name, c := range map[string]struct{ goos, command, script, runs string }{
		"macOS":         {"darwin", "caffeinate", runsItsCommand, "-i cat\n"},
		"systemd":       {"linux", "systemd-inhibit", runsItsCommand, "--no-ask-password " + inhibit},
		"older systemd": {"linux", "systemd-inhibit", old + runsItsCommand, "--no-ask-password " + inhibit + inhibit},
	} {
		t.Run(name, func(t *testing.T) {
			runs := standIn(t, c.command, c.script)
			lock, err := acquireOn(c.goos, time.Minute)
			if err != nil || !lock.isHeld() || runs() != c.runs {
				t.Fatalf("got %v after running %q", err, runs())
			}
			if lock.release(); lock.isHeld() {
				t.Error("the command still runs")
			}
		})
	}
}

func TestARefusalIsNotRepeatedInAWayThatCouldAskForAPassword(t *testing.T) {
	runs := standIn(t, "systemd-inhibit", "echo Interactive authentication required >&2; exit 1")
	if _, err := acquireOn("linux", time.Minute); err == nil || err.Error() != "systemd-inhibit failed (Interactive authentication required)" || strings.Count(runs(), "\n") != 1 {
		t.Errorf("got %v after running %q", err, runs())
	}
	t.Setenv("PATH", t.TempDir())
	if _, err := acquireOn("linux", time.Minute); err == nil || err.Error() != "systemd-inhibit is not on the PATH" {
		t.Errorf("with no command: %v", err)
	}
}

func TestAKeeperDoesNotInsistOnALockThatWasRefusedOrEnded(t *testing.T) {
	if onBattery() {
		t.Skip("needs mains power")
	}
	for script, isGranted := range map[string]bool{runsItsCommand: true, "exit 1": false} {
		linux, macOS := standIn(t, "systemd-inhibit", script), standIn(t, "caffeinate", script)
		var k Keeper
		if k.Want(true); k.IsOn() != isGranted {
			t.Errorf("%s: on is %t", script, k.IsOn())
		} else if isGranted {
			k.lock.release()
		}
		k.lookedAt = time.Time{}
		if k.Want(true); strings.Count(linux()+macOS(), "\n") != 1 || k.IsOn() {
			t.Errorf("%s: on is %t after %q", script, k.IsOn(), linux()+macOS())
		}
		k.Want(false)
		if k.Want(true); strings.Count(linux()+macOS(), "\n") != 2 {
			t.Errorf("%s: the next wait does not ask again", script)
		}
		k.Want(false)
	}
}

func TestOnlyTheMachinesOwnDrainingBatteryCounts(t *testing.T) {
	const draining, charger = "BAT0/type=Battery BAT0/status=Discharging ", "AC/type=Mains AC/online="
	for attributes, want := range map[string]bool{
		"":                                     false,
		draining:                               true,
		draining + charger + "0":               true,
		draining + charger + "1":               false,
		draining + "usb/type=USB usb/online=2": false,
		draining + "mouse/type=USB mouse/online=1 mouse/scope=Device":    true,
		"BAT0/type=Battery BAT0/status=Full":                             false,
		"mouse/type=Battery mouse/status=Discharging mouse/scope=Device": false,
	} {
		supplies := fstest.MapFS{}
		for attribute := range strings.FieldsSeq(attributes) {
			path, value, _ := strings.Cut(attribute, "=")
			supplies[path] = &fstest.MapFile{Data: []byte(value + "\n")}
		}
		if got := suppliesSayBattery(supplies); got != want {
			t.Errorf("%s: got %t", attributes, got)
		}
	}
	for source, want := range map[string]bool{"Battery": true, "AC": false} {
		standIn(t, "pmset", `echo "Now drawing from '`+source+` Power'"; echo " -InternalBattery-0 80%"`)
		if got := pmsetSaysBattery(); got != want {
			t.Errorf("pmset on %s power: got %t", source, got)
		}
	}
}
