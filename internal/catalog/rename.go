package catalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/lease"
	"github.com/pi-valet/pi-valet/internal/saved"
	"github.com/pi-valet/pi-valet/internal/text"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

// quietPeriod covers hosts that run without our extension, and so hold no lease.
const quietPeriod = 10 * time.Minute

// Skip is a reason to leave a session as it is. Any other error from Rename is a failure.
type Skip string

func (s Skip) Error() string { return string(s) }

// The reasons for which a session is not named.
const (
	SkipNamed   Skip = "it has a name already"
	SkipLocked  Skip = "its naming is locked"
	SkipNewer   Skip = "a newer pi-valet has written to it"
	SkipOpen    Skip = "it is open"
	SkipRecent  Skip = "it changed in the last 10 minutes"
	SkipChanged Skip = "it changed while it was being named"
	SkipTorn    Skip = "its last line is torn"
	SkipNoSlot  Skip = "it has no title slot; name it from within OMP"
)

// CheckRename returns what Rename would refuse a session with right now, or nil. It writes nothing.
func CheckRename(s Session) error {
	file, _, err := openForRename(s)
	if err == nil {
		file.Close()
	}
	return err
}

// Rename gives a closed, unnamed session an automatic name, in the way its host would, and returns
// the name as stored: OMP's slot may cut it. The conversation and the modification time stay as they are.
// Pi's files also take the record, whose V and Name are filled in here.
func Rename(s Session, name string, record saved.Name) (string, error) {
	if name = text.Line(name); name == "" {
		return "", errors.New("the name is empty")
	}
	// Two commands must not both find the session unnamed. Without a cache there is no lock to share.
	if _, lock, err := lockCache("rename.lock"); err == nil {
		defer lock.Close()
	} else if errors.Is(err, context.DeadlineExceeded) {
		return "", errors.New("another pi-valet is naming sessions; try again when it has finished")
	}
	file, outline, err := openForRename(s)
	if err != nil {
		return "", err
	}
	defer file.Close()
	// Only a file's owner can set its time, so find that out before writing.
	if err := os.Chtimes(s.Path, time.Time{}, s.UpdatedAt); err != nil {
		return "", fmt.Errorf("cannot keep its modification time: %w", withoutPath(err))
	}
	if err := checkIdle(s, file); err != nil {
		return "", err
	}
	if s.Host == host.OMP {
		return overwriteSlot(s, file, outline.SlotAt, name)
	}
	record.V, record.Name = saved.Version, name
	return name, appendName(s, file, outline, record)
}

// openForRename reads the file afresh, since no write may rest on the cache.
func openForRename(s Session) (*os.File, transcript.Outline, error) {
	var outline transcript.Outline
	mode := os.O_RDWR
	if s.Host == host.Pi {
		mode |= os.O_APPEND // Even a writer that we failed to notice loses no line.
	}
	file, err := os.OpenFile(s.Path, mode, 0)
	if err != nil {
		return nil, outline, withoutPath(err)
	}
	if err = checkIdle(s, file); err == nil {
		_, err = outline.Read(file, s.size, io.Discard)
	}
	if err == nil {
		err = checkContent(s, file, outline)
	}
	if err != nil {
		file.Close()
		return nil, outline, err
	}
	return file, outline, nil
}

func checkIdle(s Session, file *os.File) error {
	holders, err := lease.Open().Holders(s.ID)
	if err != nil {
		return fmt.Errorf("%w, for all we can tell: %w", SkipOpen, err)
	}
	if len(holders) > 0 {
		return SkipOpen
	}
	opened, err := file.Stat()
	if err != nil {
		return err
	}
	switch atPath, err := os.Stat(s.Path); {
	case err != nil:
		return withoutPath(err)
	case time.Since(atPath.ModTime()) < quietPeriod:
		return SkipRecent
	case !os.SameFile(opened, atPath) || atPath.Size() != s.size || !atPath.ModTime().Equal(s.UpdatedAt):
		return SkipChanged
	}
	return nil
}

func checkContent(s Session, file *os.File, o transcript.Outline) error {
	last, _ := saved.Last[saved.Name](o.Customs, saved.NameType)
	switch {
	case o.ID != s.ID || o.OMP && s.Host != host.OMP:
		return SkipChanged
	case o.Name != "":
		return SkipNamed
	case o.Torn(file, s.size):
		return SkipTorn
	case s.Host == host.OMP && !o.HasSlot:
		return SkipNoSlot
	case saved.Newer(o.Customs, saved.NameType):
		return SkipNewer
	case last.Locked:
		return SkipLocked
	}
	return nil
}

// finishWrite restores the modification time, unless the size shows that someone else has written too.
func finishWrite(s Session, file *os.File, size int64) error {
	if err := file.Sync(); err != nil {
		return err
	}
	if info, err := file.Stat(); err != nil || info.Size() != size {
		return err
	}
	return os.Chtimes(s.Path, time.Time{}, s.UpdatedAt)
}
