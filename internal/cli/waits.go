package cli

import (
	"slices"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/session/index"
)

// resolveAll returns the sessions that a command's arguments mean, each once.
func resolveAll(args []string) (sessions []index.Session, err error) {
	for _, arg := range args {
		s, err := index.Resolve(arg)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(sessions, func(o index.Session) bool { return o.Path == s.Path }) {
			sessions = append(sessions, s)
		}
	}
	return sessions, nil
}

// called names a session in a line of output.
func called(s index.Session) string { return printable(s.ID) + " " + text.Cut(s.Title(), 60) }
