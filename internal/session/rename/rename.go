// Package rename names closed sessions. It is the only code that writes to a session file.
package rename

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/lease"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// quietPeriod covers hosts that run without our extension, and so hold no lease.
const quietPeriod = 10 * time.Minute

// Skip is a reason to leave a session as it is. Any other error from this package is a failure.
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

var errEmptyName = errors.New("the name is empty")

// Replaced is the name that an automatic one is to replace, as it was read from the file. It is zero for none.
type Replaced struct {
	Name    string
	NamedAt time.Time
}

// Check returns what Automatic would refuse a session with right now, or nil. It writes nothing.
func Check(s index.Session, old Replaced) error {
	file, _, err := openForRename(s, old.check)
	if err == nil {
		file.Close()
	}
	return err
}

// Automatic gives a closed session an automatic name in place of old, in the way its host would, and returns
// the name as stored: OMP's slot may cut it. The conversation and the modification time stay as they are.
// Pi's files also take the record, whose V and Name are filled in here.
func Automatic(s index.Session, old Replaced, name string, entry record.Name) (string, error) {
	if name = text.Line(name); s.Host == host.OMP {
		name = fitSlot(name, "auto")
	}
	if name == "" {
		return "", errEmptyName
	}
	entry.V, entry.Name = record.Version, name
	err := write(s, old.check, func(file *os.File, o transcript.Outline) error {
		if s.Host == host.OMP {
			return overwriteSlot(s, file, o.SlotAt, name, "auto")
		}
		return appendName(s, file, o, name, &entry)
	})
	if err != nil {
		return "", err
	}
	return name, nil
}

// write calls change with the session's file, once it is sure that nobody else uses it and check has passed.
func write(s index.Session, check func(transcript.Outline) error, change func(*os.File, transcript.Outline) error) error {
	// Two commands must not both find the session unchanged. Without a cache there is no lock to share.
	if unlock, err := lock(); err == nil {
		defer unlock()
	} else if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("another pi-valet is naming sessions; try again when it has finished")
	}
	file, outline, err := openForRename(s, check)
	if err != nil {
		return err
	}
	defer file.Close()
	// Only a file's owner can set its time, so find that out before writing.
	if err := os.Chtimes(s.Path, time.Time{}, s.UpdatedAt); err != nil {
		return fmt.Errorf("cannot keep its modification time: %w", index.WithoutPath(err))
	}
	if err := checkIdle(s, file); err != nil {
		return err
	}
	return change(file, outline)
}

func lock() (unlock func(), err error) {
	dir, err := appdir.CacheDir()
	if err != nil {
		return nil, err
	}
	return appdir.Lock(filepath.Join(dir, "rename.lock"), 3*time.Second)
}

// openForRename reads the file afresh, since no write may rest on the cache.
func openForRename(s index.Session, check func(transcript.Outline) error) (*os.File, transcript.Outline, error) {
	var outline transcript.Outline
	mode := os.O_RDWR
	if s.Host == host.Pi {
		mode |= os.O_APPEND // Even a writer that we failed to notice loses no line.
	}
	file, err := os.OpenFile(s.Path, mode, 0)
	if err != nil {
		return nil, outline, index.WithoutPath(err)
	}
	if err = checkIdle(s, file); err == nil {
		_, err = outline.Read(file, s.Size, nil)
	}
	if err == nil {
		err = cmp.Or(check(outline), checkContent(s, file, outline))
	}
	if err != nil {
		file.Close()
		return nil, outline, err
	}
	return file, outline, nil
}

func checkIdle(s index.Session, file *os.File) error {
	holders, err := lease.Open().Holders(s.ID)
	if err != nil {
		return fmt.Errorf("%w, or may be, since that cannot be checked: %w", SkipOpen, err)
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
		return index.WithoutPath(err)
	case time.Since(atPath.ModTime()) < quietPeriod:
		return SkipRecent
	case !os.SameFile(opened, atPath) || atPath.Size() != s.Size || !atPath.ModTime().Equal(s.UpdatedAt):
		return SkipChanged
	}
	return nil
}

func checkContent(s index.Session, file *os.File, o transcript.Outline) error {
	switch {
	case o.ID != s.ID || o.OMP && s.Host != host.OMP:
		return SkipChanged
	case o.Torn(file, s.Size):
		return SkipTorn
	case s.Host == host.OMP && !o.HasSlot:
		return SkipNoSlot
	}
	return nil
}

// check lets an automatic name go only where the name is still the one that was read, and where the user has not forbidden one.
// A rename on OMP changes neither the file's size nor its time, so only this would notice it.
func (old Replaced) check(o transcript.Outline) error {
	switch last, _ := record.Last[record.Name](o.Customs, record.NameType); {
	case old.Name == "" && o.Name != "":
		return SkipNamed
	case old.Name != "" && (o.Name != old.Name || !o.NamedAt.Equal(old.NamedAt)):
		return SkipChanged
	case record.Newer(o.Customs, record.NameType):
		return SkipNewer
	case last.Locked:
		return SkipLocked
	}
	return nil
}

// finishWrite closes the file and restores the modification time, unless the size shows that someone else has written too.
func finishWrite(s index.Session, file *os.File, size int64) error {
	if err := file.Sync(); err != nil {
		return err
	}
	if info, err := file.Stat(); err != nil || info.Size() != size {
		return err
	}
	// Windows may set the time again when a file that was written to is closed.
	if err := file.Close(); err != nil {
		return err
	}
	return os.Chtimes(s.Path, time.Time{}, s.UpdatedAt)
}
