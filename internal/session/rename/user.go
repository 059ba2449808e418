package rename

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/record"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// LongestName is the length of the longest name that a user may give, in graphemes.
const LongestName = 200

// MayAccept reports, without reading the file, whether ByUser is likely to accept a session.
func MayAccept(s index.Session) bool {
	return !s.Open && time.Since(s.UpdatedAt) >= quietPeriod && (s.Host != host.OMP || s.HasTitleSlot)
}

// ByUser gives a closed session a name as its host's own command would, so that no automatic namer replaces it.
// It returns the session as it then is. The conversation and the modification time stay as they are.
func ByUser(s index.Session, name string) (index.Session, error) {
	switch name = text.Line(name); {
	case name == "":
		return s, errEmptyName
	case text.Cut(name, LongestName) != name:
		return s, fmt.Errorf("a name can have at most %d characters", LongestName)
	}
	err := write(s, func(transcript.Outline) error { return nil }, func(file *os.File, o transcript.Outline) error {
		entry, needsLock := lockFor(name, o)
		switch {
		case needsLock && record.Newer(o.Customs, record.NameType):
			return SkipNewer
		case s.Host != host.OMP:
			return appendName(s, file, o, name, entry)
		case needsLock:
			// Appending to an OMP session is not safe, so the lock cannot be stored.
			return errors.New("that is its automatic name; choose another, or lock it from within OMP")
		}
		fitting := fitSlot(name, "user")
		if fitting != name {
			return fmt.Errorf("OMP can store only %q; give a shorter name", fitting)
		}
		return overwriteSlot(s, file, o.SlotAt, name, "user")
	})
	if err != nil {
		return s, err
	}
	return index.Resolve(s.Path)
}

// lockFor returns the record that a name needs if a namer once chose the very same, so that it would pass for automatic.
func lockFor(name string, o transcript.Outline) (entry *record.Name, needed bool) {
	last, _ := record.Last[record.Name](o.Customs, record.NameType)
	quoted, _ := jsonLines(name)
	byOtherNamer := slices.ContainsFunc(o.Customs, func(e transcript.Entry) bool {
		return e.CustomType != record.NameType && bytes.Contains(e.Data, bytes.TrimSpace(quoted))
	})
	if last.Locked || last.Name != name && !byOtherNamer {
		return nil, false
	}
	last.V, last.Name, last.Locked = record.Version, name, true
	return &last, true
}
