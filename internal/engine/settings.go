package engine

import (
	"slices"

	"github.com/pi-valet/pi-valet/internal/config"
)

// Settings reads the two settings files whenever they are needed, so that a change reaches every open session.
type Settings struct {
	dir    string
	naming file[config.Naming]
	quota  file[config.Quota]
}

// NewSettings reads from a host's agent directory.
func NewSettings(agentDir string) *Settings { return &Settings{dir: agentDir} }

// Naming returns the naming settings, and the problems that were not there at the last reading.
func (s *Settings) Naming() (config.Naming, []string) {
	return s.naming.update(config.LoadNaming(s.dir))
}

// Quota returns the quota settings, and the problems that were not there at the last reading.
func (s *Settings) Quota() (config.Quota, []string) { return s.quota.update(config.LoadQuota(s.dir)) }

type file[T any] struct {
	value    *T
	problems []config.Problem
}

// update keeps the last good settings while the file is broken, as it may be in the middle of an edit.
func (f *file[T]) update(value T, problems []config.Problem) (T, []string) {
	var news []string
	for _, problem := range problems {
		if !slices.Contains(f.problems, problem) {
			news = append(news, problem.Message)
		}
		if problem.Unreadable && f.value != nil {
			value = *f.value
		}
	}
	f.value, f.problems = &value, problems
	return value, news
}
