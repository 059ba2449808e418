package config

import (
	"slices"
)

// Watcher reads the two settings files whenever they are needed, so that a change reaches every open session.
type Watcher struct {
	dir string
	// naming and quota are each file's problems at the last reading.
	naming []Problem
	quota  []Problem
}

// Watch reads from a host's agent directory.
func Watch(agentDir string) *Watcher { return &Watcher{dir: agentDir} }

// Naming returns the naming settings, and the problems that were not there at the last reading.
func (s *Watcher) Naming() (Naming, []string) {
	settings, problems := LoadNaming(s.dir)
	return settings, newProblems(&s.naming, problems)
}

// Quota returns the quota settings, and the problems that were not there at the last reading.
func (s *Watcher) Quota() (Quota, []string) {
	settings, problems := LoadQuota(s.dir)
	return settings, newProblems(&s.quota, problems)
}

func newProblems(known *[]Problem, now []Problem) (messages []string) {
	for _, problem := range now {
		if !slices.Contains(*known, problem) {
			messages = append(messages, problem.Message)
		}
	}
	*known = now
	return messages
}
