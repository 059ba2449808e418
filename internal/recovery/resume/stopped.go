package resume

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

var errOpen = errors.New("the session is open in another process; close that, or let the turn resume there")

// stopped is a closed session's last turn, and the state of the file when it was read.
type stopped struct {
	recovery.Failure
	records []transcript.Entry
	file    os.FileInfo
	// queued counts the prompts that are to follow it.
	queued int
}

func readStopped(path string) (stopped, error) {
	info, err := os.Stat(path)
	if err != nil {
		return stopped{}, err
	}
	file, err := transcript.ReadFile(path)
	if err != nil {
		return stopped{}, err
	}
	if record.Newer(file.Customs, record.WaitType) {
		return stopped{}, errors.New("a newer pi-valet has waited in this session; update pi-valet")
	}
	failure, failed := recovery.FailureOf(file.Conversation, file.Customs, protocol.Settled{}, time.Local)
	if !failed || !failure.Waitable() {
		return stopped{}, fmt.Errorf("the session's last turn is not stopped on a quota: its state is %s", file.Conversation.State())
	}
	if file.NewestStepID != failure.ID || (failure.Saved != nil && recovery.Reason(failure.Saved.Ended) == recovery.Succeeded) {
		return stopped{}, errors.New("the stopped turn was carried on since, on another branch of the session; open the session to see that work")
	}
	turn := stopped{Failure: failure, records: file.Customs, file: info}
	if queue, _ := record.Last[record.Queue](file.Customs, record.QueueType); queue.SessionID == file.ID && !queue.Returned {
		turn.queued = len(queue.Prompts())
	}
	return turn, nil
}

// changedError means that somebody else has dealt with the turn.
type changedError struct{ error }

// refresh fails if somebody has carried the session on, or ended its wait, since it was last read.
func (s *stopped) refresh(path string) error {
	if info, err := os.Stat(path); err == nil && info.Size() == s.file.Size() && info.ModTime().Equal(s.file.ModTime()) {
		return nil
	}
	now, err := readStopped(path)
	switch {
	case err != nil:
		return changedError{fmt.Errorf("the session has changed meanwhile: %w", err)}
	case now.ID != s.ID:
		return changedError{errors.New("the session was carried on elsewhere meanwhile")}
	case now.ended() != "" && now.ended() != s.ended():
		return changedError{fmt.Errorf("the wait was ended in the session meanwhile: %s", now.ended())}
	}
	*s = now
	return nil
}

func (s stopped) ended() string {
	if s.Saved == nil {
		return ""
	}
	return s.Saved.Ended
}
