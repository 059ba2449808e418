package runner

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// copies watches the files beside a session's. OMP moves a second process that writes to a session into a copy
// there, whose header names the original's id, so the session's own file shows nothing of that work.
type copies struct {
	// file is empty on a host that makes no such copies.
	file string
	// lookedAt has the modification time of each file as it was last read.
	lookedAt map[string]time.Time
}

func copiesOf(file string) copies { return copies{file: file, lookedAt: map[string]time.Time{}} }

// WatchForCopies has the wait end if a copy of the session's file takes the stopped turn up.
func (r *Runner) WatchForCopies(kind host.Kind, file string) {
	if kind.Descriptor().CopiesSharedSessions {
		r.copies = copiesOf(file)
	}
}

// MoveToCopy goes on under the session's new id.
func (r *Runner) MoveToCopy(moved protocol.MovedToCopy, resumeCommand string) []protocol.Effect {
	r.copies = copiesOf(moved.File)
	r.Host.MoveTo(moved.File)
	r.Listed.Outlook = recovery.Outlook{}
	// With no outlook this removes the old id's entry. One that is left behind goes with its process.
	_ = r.Listed.Save()
	r.Listed.Session, r.Listed.File = moved.SessionID, moved.File
	if !r.Subagents.LeftUnfinished() {
		r.startFollowingSubagents()
	}
	return r.step(recovery.MovedToCopy{SessionID: moved.SessionID, ResumeCommand: resumeCommand})
}

func (r *Runner) endIfTakenUpInCopy() []protocol.Effect {
	if r.copies.file == "" || !r.Waiting() {
		return nil
	}
	failureID, _ := r.RanUnder()
	if id := r.copies.thatTookUp(failureID); id != "" {
		return r.step(recovery.TakenUpInCopy{SessionID: id})
	}
	return nil
}

// thatTookUp returns the id of a copy, or of the original, that has gone on from a failed reply. It is empty if none has.
func (c *copies) thatTookUp(failureID string) string {
	own := transcript.ReadHeader(c.file)
	if own.ID == "" {
		return ""
	}
	files, _ := os.ReadDir(filepath.Dir(c.file))
	for _, file := range files {
		path := filepath.Join(filepath.Dir(c.file), file.Name())
		info, err := file.Info()
		if err != nil || !strings.HasSuffix(path, ".jsonl") || info.ModTime().Equal(c.lookedAt[path]) {
			continue
		}
		other := transcript.ReadHeader(path)
		if isCopy := other.Parent == own.ID; (isCopy || (other.ID == own.Parent && other.ID != "")) && tookUp(path, failureID, isCopy) {
			return other.ID
		}
		c.lookedAt[path] = info.ModTime()
	}
	return ""
}

// tookUp also counts a copy that has made the wait its own, and so will run the turn.
func tookUp(path, failureID string, isCopy bool) bool {
	file, err := transcript.ReadFile(path)
	wait, _ := record.WaitFor(file.Customs, failureID)
	return err == nil && (file.Conversation.WentOnFrom(failureID) || (isCopy && wait.SessionID == file.ID && wait.Ended == ""))
}
