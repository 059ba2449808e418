// Package waitlist is the one answer to who waits, for `pi-valet status`, `cancel` and `resume`, the picker and a subagent's parent.
//
// The process that waits keeps one small file in the state directory, which stays for a day after the wait is over,
// or, if the process has left the wait standing, until the session is taken up again or is stale.
// Those files only inform. Whether a turn is run is decided by the session's file, and by the marks in turns.go.
package waitlist

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/files"
	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

const (
	version = 1
	// Folder is the list's, in the state directory.
	Folder = "waits"
	// Kept is how long a wait that is over stays on the list.
	Kept = 24 * time.Hour
)

// Entry is one process's wait in one session.
type Entry struct {
	V       int          `json:"v"`
	Session string       `json:"session"`
	Process proc.Process `json:"process"`
	// File is the session's, which tells it from a copy with the same id.
	File string `json:"file,omitempty"`
	// Parent is the session that started this one as a subagent.
	Parent string `json:"parent,omitempty"`
	// StartedAt is when a subagent was given its task, and KeepsModel means that it cannot be moved to a fallback.
	StartedAt  time.Time `json:"startedAt,omitzero"`
	KeepsModel bool      `json:"keepsModel,omitempty"`
	// Unattended means that the process is a `pi-valet resume` or a script, which only `pi-valet cancel` reaches.
	Unattended bool `json:"unattended,omitempty"`
	// Log is the file to which a background waiter writes.
	Log string `json:"log,omitempty"`
	// ByAgent means that an agent had started the turn, which is therefore not the user's to finish.
	ByAgent bool `json:"byAgent,omitempty"`
	// Seen means that the session has been opened since the wait ended.
	Seen bool `json:"seen,omitempty"`
	// Awake means that the process keeps the machine from sleeping.
	Awake bool `json:"awake,omitempty"`
	// FirstStepID is the reply at which the session first stopped, and LastStepID its last step when the wait was over.
	FirstStepID string `json:"firstStepId,omitempty"`
	LastStepID  string `json:"lastStepId,omitempty"`
	recovery.Outlook

	// These are set by Read.
	readFrom  string
	wasKilled bool
}

func (e Entry) path() (string, error) {
	dir, err := appdir.StateDir(Folder)
	return filepath.Join(dir, proc.Digest(fmt.Sprint(e.Session, e.Process)+e.File)+".json"), err
}

// Save writes the entry. One with no stage is removed.
func (e Entry) Save() error {
	path, err := e.path()
	if err != nil {
		return err
	}
	if e.Stage == "" {
		return files.Remove(path)
	}
	// The folder for the marks is made now, as the disk may be full by the time that one is needed.
	_, _ = appdir.StateDir(turnsFolder)
	e.V = version
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return files.Replace(path, data)
}

// Remove takes an entry that was read off the list. One that cannot be removed goes when it is old.
func (e Entry) Remove() { _ = files.Remove(e.readFrom) }

// Read returns the waits of running processes, those that were left, and those that ended in the last day, oldest change first.
// A process that ended in the middle of a resumed turn, or of a subagent's wait, counts as an interruption.
func Read(now time.Time) (entries []Entry) {
	state, _ := appdir.StatePath()
	dir := filepath.Join(state, Folder)
	listed, _ := os.ReadDir(dir)
	for _, file := range listed {
		path := filepath.Join(dir, file.Name())
		info, err := file.Info()
		data, _ := files.Read(path)
		e := Entry{readFrom: path}
		if err != nil || filepath.Ext(path) != ".json" || json.Unmarshal(data, &e) != nil || e.V != version {
			continue
		}
		if e.wasKilled = e.IsActive() && e.Process.State() != proc.Running; e.wasKilled && (e.Stage == recovery.Running || e.Parent != "") {
			e.Outlook = e.Interrupted(info.ModTime())
		} else if e.wasKilled {
			e.Stage, e.EndedAt = recovery.Left, info.ModTime()
		}
		entries = append(entries, e)
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Or(a.EndedAt, now).Compare(cmp.Or(b.EndedAt, now)) })
	return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool {
		isOld := e.Stage == recovery.Over && now.Sub(e.EndedAt) > Kept
		if e.Stage == recovery.Left {
			isOld = e.File == "" || record.Stale(e.EndedAt, e.ResumeAt, now) || e.isOutdatedBy(entries)
		}
		if isOld {
			e.Remove()
		}
		return isOld
	})
}

// LastEnded returns the last wait of a session's own that is over.
func LastEnded(sessionID string, now time.Time) (last Entry, found bool) {
	for _, e := range Read(now) {
		if e.Session == sessionID && e.Stage == recovery.Over {
			last, found = e, true
		}
	}
	return last, found
}

// SubagentsOf reads the entries of a session's subagents.
func SubagentsOf(sessionID string) []Entry {
	return slices.DeleteFunc(Read(time.Now()), func(e Entry) bool { return e.Parent == "" || e.Parent != sessionID })
}

func (e Entry) cancelPath() string {
	state, _ := appdir.StatePath()
	return filepath.Join(state, Folder, proc.Digest(fmt.Sprint(e.Session, e.Process, e.FailureID))+".cancel")
}

// RequestCancel asks the entry's process to cancel this wait, which it does within a few seconds.
func (e Entry) RequestCancel() error { return os.WriteFile(e.cancelPath(), nil, 0o600) }

// CancelRequested reports whether the wait is to be cancelled.
func (e Entry) CancelRequested() bool { return exists(e.cancelPath()) }

// TakeCancelRequest is CancelRequested, and removes the request.
func (e Entry) TakeCancelRequest() bool {
	return e.CancelRequested() && files.Remove(e.cancelPath()) == nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
