package rename

import (
	"errors"
	"os"

	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/lease"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// AppendWait adds the record of a wait to a closed session, unless its turn has gone on meanwhile.
// The conversation and the modification time stay as they are.
func AppendWait(s index.Session, wait record.Wait) error {
	// The lease has a host that opens the session just now wait, and then read it again.
	leases := lease.Open()
	others, err := leases.Acquire(lease.Holder{SessionID: s.ID, Process: proc.Self(), Headless: true})
	defer leases.Release(proc.Self(), func(id string) bool { return id == s.ID })
	if err != nil {
		return err
	} else if len(others) > 0 {
		return SkipOpen
	}
	file, err := os.OpenFile(s.Path, os.O_RDWR|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	s.Size, s.UpdatedAt = info.Size(), info.ModTime()
	var o transcript.Outline
	switch _, err := o.Read(file, s.Size, nil); {
	case err != nil:
		return err
	case o.Torn(file, s.Size):
		return SkipTorn
	case o.Linear || o.LastTurn.LastStep().ID != wait.FailureID:
		return errors.New("its last turn is not the one that waited")
	}
	link := &treeLink{ID: newEntryID(), ParentID: &o.LeafID}
	return appendEntries(s, file, piEntry{Type: "custom", treeLink: link, Timestamp: timestamp(), CustomType: record.WaitType, Data: wait})
}
