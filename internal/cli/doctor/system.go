package doctor

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/awake"
	"github.com/pi-valet/pi-valet/internal/base/files"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/cli/install"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/host/herdr"
	"github.com/pi-valet/pi-valet/internal/session/lease"
)

func (r *report) checkCache() {
	const loss = "so listing is slower and sessions cannot share their usage checks"
	dir, err := appdir.CachePath()
	if err != nil {
		r.add("cache", Problem, fmt.Sprintf("there is no cache directory (%v), %s", err, loss), "set HOME")
		return
	}
	if err := usable(dir); err != nil {
		r.add("cache", Problem, fmt.Sprintf("%v, %s", err, loss), "make "+dir+" a directory that you can write to; all in it can be deleted")
		return
	}
	r.add("cache", OK, dir, "")
}

func (r *report) checkLeases() {
	const loss = "so pi-valet cannot tell which sessions are open"
	dir, err := lease.Open().Dir()
	if err != nil {
		r.add("leases", Problem, "there is no home directory, "+loss, "set HOME to an absolute path")
		return
	}
	if err := usable(dir); err != nil {
		r.add("leases", Problem, fmt.Sprintf("%v, %s", err, loss), "make "+dir+" a directory that you can write to")
	} else if open, err := lease.Open().All(); err != nil {
		r.add("leases", Problem, err.Error(), "close every host, then delete "+dir)
	} else {
		r.add("leases", OK, fmt.Sprintf("%s (%s)", dir, text.Count(len(open), "open session")), "")
		for _, path := range lease.Open().Uncheckable() {
			r.add("leases", Advice, "cannot tell from here whether the process behind "+path+" still runs, so its session counts as open",
				"if that session is not open in another container or on another machine, delete the file")
		}
	}
}

// usable reports why files cannot be written in dir, or why it could not be created.
func usable(dir string) error {
	for !files.Exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("%s is not a directory", dir)
	}
	if err := writable(dir); err != nil {
		return fmt.Errorf("cannot write to %s (%w)", dir, err)
	}
	return nil
}

// checkAwake has no problem to report, since a wait goes on without it.
func (r *report) checkAwake() {
	isWanted := slices.ContainsFunc(install.Targets(), func(target install.Target) bool {
		settings, _ := config.LoadQuota(target.AgentDir)
		return settings.KeepAwakeHours > 0
	})
	if !isWanted {
		r.add("awake", OK, "no host has keepAwakeHours on, so the machine may sleep during a wait", "")
	} else if err := awake.Check(); errors.Is(err, awake.ErrOnBattery) {
		r.add("awake", Advice, "the machine can be kept awake during a wait, but not while "+err.Error(), "plug it in before you leave it")
	} else if err != nil {
		r.add("awake", Advice, "the machine cannot be kept awake during a wait: "+err.Error(), "if it sleeps when idle, turn that off for the night")
	} else {
		r.add("awake", OK, "the machine can be kept awake during a wait", "")
	}
}

func (r *report) checkHerdr() {
	pane := herdr.FromEnv()
	const remedy = "open a new pane in a running Herdr, and start the host there"
	if os.Getenv("HERDR_ENV") != "1" {
		r.add("herdr", OK, "not in a Herdr pane", "")
	} else if pane == nil {
		r.add("herdr", Problem, "HERDR_ENV is set, but HERDR_SOCKET_PATH or HERDR_PANE_ID is not, so the sidebar shows no names", remedy)
	} else if err := pane.Check(); err != nil {
		r.add("herdr", Problem, fmt.Sprintf("cannot reach Herdr (%v), so the sidebar shows no names", err), remedy)
	} else {
		r.add("herdr", OK, "pane "+os.Getenv("HERDR_PANE_ID")+" at "+os.Getenv("HERDR_SOCKET_PATH"), "")
	}
}

// checkLog has a line only if a log is asked for.
func (r *report) checkLog() {
	path := os.Getenv("PI_VALET_LOG")
	if path == "" {
		return
	}
	const remedy = "set PI_VALET_LOG to a file in a directory that you can write to"
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		r.add("log", Problem, path+" is a directory", remedy)
	} else if dir := filepath.Dir(path); !files.Exists(dir) || usable(dir) != nil {
		r.add("log", Problem, "cannot write to "+dir, remedy)
	} else {
		r.add("log", OK, path, "")
	}
}
