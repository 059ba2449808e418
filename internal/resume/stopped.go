package resume

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/pi-valet/pi-valet/internal/catalog"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/saved"
	"github.com/pi-valet/pi-valet/internal/text"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

// recently is how fresh a failure must be for Last, so that a script does not run some older session's work.
const recently = 10 * time.Minute

var errOpen = errors.New("the session is open in another process; close that, or let the turn resume there")

// Last returns the newest closed session, if that has just stopped on a quota. The sessions come newest first.
func Last(sessions []catalog.Session, now time.Time) (catalog.Session, error) {
	for _, s := range sessions {
		switch age := now.Sub(s.FailedAt); {
		case s.Open:
		case s.State != catalog.Quota:
			return s, fmt.Errorf("the newest closed session here, %s, did not stop on a quota: its state is %s", s.ID, s.State)
		case age > recently:
			return s, fmt.Errorf("the newest closed session here stopped on a quota %s ago; to resume it all the same: pi-valet resume %s",
				text.Span(age), s.ID)
		default:
			return s, nil
		}
	}
	return catalog.Session{}, errors.New("this directory has no closed session. " +
		"For one under --session-dir, or one that OMP ran in a temporary folder in place of your home, give its file or id")
}

// stopped is a closed session's last turn, and the state of the file when it was read.
type stopped struct {
	recovery.Failure
	file os.FileInfo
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
	if saved.Newer(file.Customs, saved.WaitType) {
		return stopped{}, errors.New("a newer pi-valet has waited in this session; update pi-valet")
	}
	failure, failed := recovery.FailureOf(file.Conversation, file.Customs, protocol.Settled{}, time.Local)
	if !failed || !failure.Waitable() {
		return stopped{}, fmt.Errorf("the session's last turn is not stopped on a quota: its state is %s", file.Conversation.State())
	}
	return stopped{failure, info}, nil
}

// refresh fails if somebody has carried the session on, or ended its wait, since it was last read.
func (s *stopped) refresh(path string) error {
	if info, err := os.Stat(path); err == nil && info.Size() == s.file.Size() && info.ModTime().Equal(s.file.ModTime()) {
		return nil
	}
	now, err := readStopped(path)
	switch {
	case err != nil:
		return fmt.Errorf("the session has changed meanwhile: %w", err)
	case now.ID != s.ID:
		return errors.New("the session was carried on elsewhere meanwhile")
	case now.ended() != "" && now.ended() != s.ended():
		return fmt.Errorf("the wait was ended in the session meanwhile: %s", now.ended())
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
