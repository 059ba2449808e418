package harness

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pi-valet/pi-valet/e2e/fake"
)

// leaks names each file, output and request in which a fake secret or the e-mail address is out of place.
func (w *World) leaks() []string {
	var found []string
	secrets := fake.Secrets()
	search := func(place, text, origin string) {
		for secret, owner := range secrets {
			if (owner == "" || owner != origin) && strings.Contains(text, secret) {
				found = append(found, fmt.Sprintf("the secret %.14s… is in %s", secret, place))
			}
		}
	}
	for _, p := range w.processes {
		search(fmt.Sprintf("the output of process %d", p.PID), p.Stdout()+p.Stderr(), "")
	}
	for _, r := range w.Provider.Requests() {
		place := fmt.Sprintf("a %s request to %s", r.Kind, r.Host)
		search("the headers of "+place, fmt.Sprint(r.Header), r.Host)
		search("the path or body of "+place, r.Path+r.Body, "")
	}
	// A test may have made files unreadable on purpose; those are passed over. So is the copy of the test binary on Windows.
	_ = filepath.WalkDir(w.Root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !isLoginStore(entry.Name()) && filepath.Ext(path) != ".exe" {
			data, _ := os.ReadFile(path)
			name := strings.TrimPrefix(path, w.Root)
			search(name, string(data), "")
			if isWrittenByValet(name) && strings.Contains(string(data), fake.Email) {
				found = append(found, "the e-mail address is in "+name)
			}
		}
		return nil
	})
	return found
}

func isLoginStore(name string) bool {
	return name == "auth.json" || strings.HasPrefix(name, "agent.db")
}

func isWrittenByValet(path string) bool {
	name := filepath.Base(path)
	return strings.Contains(path, "pi-valet") || filepath.Ext(name) == ".jsonl" ||
		name == "session-namer.json" || name == "quota-auto-continue.json"
}
