package catalog

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pi-valet/pi-valet/internal/text"
)

// Resolve returns the session that a command's SESSION argument means: a file, or the start of one id.
func Resolve(arg string) (Session, error) {
	if arg == "" {
		return Session{}, errors.New("SESSION is empty: give a session file, or an id from `pi-valet ls --all`")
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
	r := (&reader{cache: &cache{}}).read(locate(path))
	if r.err != nil {
		return Session{}, fmt.Errorf("%s: %w", arg, withoutPath(r.err))
	}
	return sessionsOf([]reading{r}, ignore)[0], nil
}

func resolvePrefix(prefix string) (Session, error) {
	var whole, partial []Session
	for _, s := range List(ignore) {
		if s.ID == prefix {
			whole = append(whole, s)
		} else if len(s.ID) >= len(prefix) && strings.EqualFold(s.ID[:len(prefix)], prefix) {
			partial = append(partial, s)
		}
	}
	found := whole
	if len(whole) == 0 {
		found = partial
	}
	switch len(found) {
	case 0:
		return Session{}, fmt.Errorf("no session's id starts with %q; `pi-valet ls --all` lists them", prefix)
	case 1:
		return found[0], nil
	}
	var examples strings.Builder
	for _, s := range found[:min(len(found), 5)] {
		examples.WriteString("\n" + text.Line(s.ID+" "+s.Path))
	}
	return Session{}, fmt.Errorf("%q fits %d sessions; give more of the id, or the file:%s", prefix, len(found), &examples)
}
