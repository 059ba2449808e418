package config

import "time"

// Quota holds the settings of quota-auto-continue.json.
type Quota struct {
	Enabled                        bool    `json:"enabled"`
	PollMinutes                    float64 `json:"pollMinutes"`
	ResetSlackSeconds              float64 `json:"resetSlackSeconds"`
	MinResumeDelaySeconds          float64 `json:"minResumeDelaySeconds"`
	MaxResumesPerEpisode           int     `json:"maxResumesPerEpisode"`
	ResumeAtHintIfUsageUnavailable bool    `json:"resumeAtHintIfUsageUnavailable"`
	// QuietHours is "HH:MM-HH:MM", or empty for none.
	QuietHours string `json:"quietHours"`
	// MaxResumeTokens is 0 for no limit.
	MaxResumeTokens int `json:"maxResumeTokens"`
}

// DefaultQuota returns the settings that hold when there is no file.
func DefaultQuota() Quota {
	return Quota{
		Enabled:                        true,
		PollMinutes:                    30,
		ResetSlackSeconds:              5,
		MinResumeDelaySeconds:          20,
		MaxResumesPerEpisode:           3,
		ResumeAtHintIfUsageUnavailable: true,
	}
}

// LoadQuota reads quota-auto-continue.json. A setting that is absent or wrong has its default.
func LoadQuota(agentDir string) (Quota, []Problem) {
	quota := DefaultQuota()
	problems := quotaFile().load(agentDir, &quota)
	return quota, problems
}

func quotaFile() file {
	quietHours := matching(`two different times of day such as "23:00-07:00"`, periodPattern, 32).refined(func(s string) (string, bool) {
		_, ok := parsePeriod(s)
		return s, ok
	})
	return file{
		name:     "quota-auto-continue.json",
		title:    "pi-valet quota recovery",
		defaults: DefaultQuota(),
		ignored:  []string{"continuationPrompt"},
		settings: []setting{
			{"enabled", "Resume turns that a quota stopped.", boolean()},
			{"pollMinutes", "Minutes between usage checks during a wait; 0 checks only at a known reset.", either(zero(), number(0.25, 60))},
			{"resetSlackSeconds", "Seconds to add to a stated reset.", number(0, 3600)},
			{"minResumeDelaySeconds", "The fewest seconds between a failure and its retry.", number(5, 600)},
			{"maxResumesPerEpisode", "How many retries in a row the provider may refuse before the wait ends.", integer(1, 20)},
			{"resumeAtHintIfUsageUnavailable", "Retry at the reset that the error states when usage cannot be checked.", boolean()},
			{"quietHours", "A daily period, in local time, during which automatic resumes are held.", orNone(quietHours, "")},
			{"maxResumeTokens", "The largest context that resumes by itself.", orNone(integer(1, 1_000_000_000), 0.0)},
		},
	}
}

// WithSlack is when a stated reset is acted on. An unknown one stays zero.
func (q Quota) WithSlack(reset time.Time) time.Time {
	if reset.IsZero() {
		return reset
	}
	return reset.Add(time.Duration(q.ResetSlackSeconds * float64(time.Second)))
}
