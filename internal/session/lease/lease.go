// Package lease records which host processes have a session open, since neither host does.
// A lease lasts as long as its process, with no heartbeat, and if we cannot check the process, the session counts as open.
package lease

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/files"
	"github.com/pi-valet/pi-valet/internal/base/proc"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

// Holder is a host process that has a session open. Acquire fills in Since and Place.
type Holder struct {
	SessionID string `json:"sessionId"`
	// Process is the host, not its engine.
	proc.Process
	// Headless marks a host run by `pi-valet resume`.
	Headless bool      `json:"headless,omitempty"`
	Since    time.Time `json:"since"`
	// Place orders a session's holders, which a clock that can be set back would not.
	Place int `json:"place"`
}

// Store is a directory with one file for each holder of each session.
type Store struct {
	dir string
	// err is why there is no directory.
	err error
}

const (
	lockTimeout = 2 * time.Second
	// pendingName is where a lease is written, under the lock, before it is renamed into place.
	pendingName = "pending"
)

// Open returns the user's store.
func Open() *Store {
	state, err := appdir.StatePath()
	if err != nil {
		return &Store{err: fmt.Errorf("cannot keep session leases: %w", err)}
	}
	return &Store{dir: filepath.Join(state, "leases")}
}

// Dir is where the leases are kept. It may not exist.
func (s *Store) Dir() (string, error) { return s.dir, s.err }

// Acquire takes a lease, whoever else has one, and returns the live holders that came before.
// Repeating it for the same process keeps its place. If the lease cannot be saved, the error
// comes with the holders that could be read.
func (s *Store) Acquire(h Holder) (others []Holder, err error) {
	if s.err != nil {
		return nil, s.err
	}
	if h.SessionID == "" || h.PID <= 0 {
		return nil, errors.New("a lease needs a session id and a process id")
	}
	h.Since, h.Place = time.Now(), 1

	unlock, lockErr := s.lock()
	if lockErr == nil {
		defer unlock()
		s.sweep()
	}
	// A damaged lease of another process must not keep this one from being recorded.
	others, readErr := s.Holders(h.SessionID)
	if i := slices.IndexFunc(others, func(o Holder) bool { return o.Is(h.Process) }); i >= 0 {
		h.Since, h.Place, h.Namespace, others = others[i].Since, others[i].Place, others[i].Namespace, others[:i]
	} else if len(others) > 0 {
		h.Place = others[len(others)-1].Place + 1
		if slices.ContainsFunc(others, func(o Holder) bool { return s.path(o) == s.path(h) }) {
			// Some sandboxes give every container the same namespace, and both leases need a file.
			h.Namespace = proc.Digest(h.Lock)
		}
	}
	if lockErr != nil {
		return others, lockErr
	}
	return others, cmp.Or(s.write(h), readErr)
}

// Release gives up the leases of a process on the sessions that match. A lease that cannot be deleted expires when its process exits.
func (s *Store) Release(holder proc.Process, matches func(sessionID string) bool) {
	holders, _ := s.live("")
	for _, h := range holders {
		if h.Is(holder) && matches(h.SessionID) {
			if err := files.Remove(s.path(h)); err != nil {
				protocol.Log("a lease stays until its process exits", "error", err)
			}
		}
	}
}

// CheckWritable says why no lease can be taken, if that is so.
func (s *Store) CheckWritable() error {
	if s.err != nil {
		return s.err
	}
	unlock, err := s.lock()
	if err != nil {
		return err
	}
	defer unlock()
	pending := filepath.Join(s.dir, pendingName)
	defer os.Remove(pending)
	return os.WriteFile(pending, []byte("{}"), 0o600)
}

// Uncheckable returns the files of the leases whose processes cannot be checked from here. Their sessions count as open.
func (s *Store) Uncheckable() (paths []string) {
	names, _ := s.names("")
	for _, name := range names {
		if h, _ := s.read(name); h.State() == proc.Unknown {
			paths = append(paths, filepath.Join(s.dir, name))
		}
	}
	return paths
}

// Holders returns a session's live holders, earliest first. An error means that there may be more.
func (s *Store) Holders(sessionID string) ([]Holder, error) {
	return s.live(proc.Digest(sessionID))
}

// All returns the live holders of every open session. An error means that there may be more.
func (s *Store) All() (map[string][]Holder, error) {
	holders, err := s.live("")
	all := map[string][]Holder{}
	for _, h := range holders {
		all[h.SessionID] = append(all[h.SessionID], h)
	}
	return all, err
}

// live reads the leases whose file names start with prefix. It needs no lock, as files appear whole.
func (s *Store) live(prefix string) ([]Holder, error) {
	names, err := s.names(prefix)
	var holders []Holder
	for _, name := range names {
		h, readErr := s.read(name)
		switch {
		case errors.Is(readErr, fs.ErrNotExist) || !h.Alive():
		case readErr != nil:
			err = cmp.Or(err, readErr)
		default:
			holders = append(holders, h)
		}
	}
	slices.SortFunc(holders, func(a, b Holder) int { return cmp.Or(cmp.Compare(a.Place, b.Place), a.Since.Compare(b.Since)) })
	return holders, err
}

// sweep removes the leases of dead processes, and their locks. It needs the lock, or it could remove one just renewed.
func (s *Store) sweep() {
	names, _ := s.names("")
	for _, name := range names {
		if h, _ := s.read(name); !h.Alive() {
			os.Remove(filepath.Join(s.dir, name))
		}
	}
	proc.RemoveOldLocks()
}

func (s *Store) names(prefix string) ([]string, error) {
	if s.err != nil {
		return nil, s.err
	}
	entries, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, prefix) && leaseName().MatchString(name) {
			names = append(names, name)
		}
	}
	return names, err
}

// read returns, along with any error, the process that the file's name tells of.
// So a file that a power cut left empty makes its session count as open only while that process lives.
func (s *Store) read(name string) (Holder, error) {
	path := filepath.Join(s.dir, name)
	named := holderNamed(name)
	data, err := files.Read(path)
	if err != nil {
		return named, err
	}
	var h Holder
	if json.Unmarshal(data, &h) != nil || s.path(h) != path {
		return named, fmt.Errorf("the lease %s is damaged; delete it if process %d is not a host", path, named.PID)
	}
	return h, nil
}

// write does not sync: a lease means nothing once the machine has gone down.
func (s *Store) write(h Holder) error {
	data, err := json.Marshal(h)
	if err != nil {
		return err
	}
	pending := filepath.Join(s.dir, pendingName)
	if err := os.WriteFile(pending, data, 0o600); err != nil {
		return err
	}
	return files.Rename(pending, s.path(h))
}

func (s *Store) lock() (unlock func(), err error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	if unlock, err = appdir.Lock(filepath.Join(s.dir, "lock"), lockTimeout); err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", s.dir, err)
	}
	return unlock, nil
}

var leaseName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[0-9a-f]+-([0-9a-f]+)-([0-9]+)\.json$`)
})

func (s *Store) path(h Holder) string {
	return filepath.Join(s.dir, fmt.Sprintf("%s-%s-%d.json", proc.Digest(h.SessionID), h.Namespace, h.PID))
}

func holderNamed(name string) Holder {
	match := leaseName().FindStringSubmatch(name)
	pid, _ := strconv.Atoi(match[2])
	return Holder{Process: proc.Process{PID: pid, Namespace: match[1]}}
}
