package config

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
