package index

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/host"
)

// ErrNoSuchID means that a SESSION argument is neither a file nor the start of an id.
var ErrNoSuchID = errors.New("no session's id starts with")

// archivedExtension ends the files that `omp gc --archive` moves out of the store. OMP itself no longer lists or opens them.
const archivedExtension = extension + ".gz"

// Resolve returns the session that a command's SESSION argument means: a file, or the start of one id.
func Resolve(arg string) (Session, error) {
	if arg == "" {
		return Session{}, errors.New("SESSION is empty: give a session file, or an id from `pi-valet ls --all`")
	}
	if strings.HasSuffix(arg, archivedExtension) {
		return Session{}, archivedError(arg)
	}
	session, err := resolveFile(arg)
	if err == nil || strings.HasSuffix(arg, extension) || filepath.Base(arg) != arg {
		return session, err
	}
	return resolvePrefix(arg)
}

// Files that were not asked for are no concern of a command that was given a session.
func ignore(error) {}

func resolveFile(arg string) (Session, error) {
	path, err := filepath.Abs(arg)
	if err != nil {
		return Session{}, err
	}
	r := (&reader{surveyor: surveyor{cache: &cache{}}}).read(locate(path), stamp{})
	if r.err != nil {
		return Session{}, fmt.Errorf("%s: %w", arg, WithoutPath(r.err))
	}
	return sessionsOf([]reading{r}, ignore)[0], nil
}

func resolvePrefix(prefix string) (Session, error) {
	var whole, partial []Session
	for _, s := range List(ignore) {
		if s.ID == prefix {
			whole = append(whole, s)
		} else if startsWith(s.ID, prefix) {
			partial = append(partial, s)
		}
	}
	found := whole
	if len(whole) == 0 {
		found = partial
	}
	if len(found) == 0 {
		found = nestedWithID(prefix)
	}
	switch len(found) {
	case 0:
		if path := findArchived(prefix); path != "" {
			return Session{}, archivedError(path)
		}
		return Session{}, fmt.Errorf("%w %q; `pi-valet ls --all` lists them", ErrNoSuchID, prefix)
	case 1:
		return found[0], nil
	}
	var examples strings.Builder
	for _, s := range found[:min(len(found), 5)] {
		// Only the path can tell copies of one session apart.
		if len(whole) > 1 {
			fmt.Fprintf(&examples, "\n%s (%s)", s.Mention(), text.Line(s.Path))
		} else {
			fmt.Fprintf(&examples, "\n%s %s (%s, %s)", text.Line(s.ID), Shorten(s.Title(), mentionLength), s.Project(), s.Age(time.Now()))
		}
	}
	return Session{}, fmt.Errorf("%q fits %d sessions; give more of the id, or the file:%s", prefix, len(found), &examples)
}

func startsWith(id, prefix string) bool {
	return len(id) >= len(prefix) && strings.EqualFold(id[:len(prefix)], prefix)
}

// findArchived returns the archived file whose id starts with a prefix, or "".
func findArchived(prefix string) string {
	for _, store := range host.Stores() {
		archive := filepath.Join(filepath.Dir(store.Dir), "archive", "sessions")
		paths, _ := fs.Glob(os.DirFS(archive), "*/*"+archivedExtension)
		for _, path := range paths {
			if _, id, _ := strings.Cut(filepath.Base(path), "Z_"); strings.HasPrefix(id, prefix) {
				return filepath.Join(archive, path)
			}
		}
	}
	return ""
}

func archivedError(path string) error {
	return fmt.Errorf("OMP has archived this session as %s; unpack it with gunzip, and give the file that results", path)
}
