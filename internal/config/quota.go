package config

import (
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/protocol"
)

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
	MaxResumeTokens     int  `json:"maxResumeTokens"`
	RetryIfResetUnknown bool `json:"retryIfResetUnknown"`
	// ReservePercent is the part of each shared window that unattended work leaves alone.
	ReservePercent float64 `json:"reservePercent"`
	KeepAwakeHours float64 `json:"keepAwakeHours"`

	// ShowUsageFrom and WarnAtPercent are percentages of a window. Each is nil for never.
	ShowUsageFrom *float64 `json:"showUsageFrom"`
	WarnAtPercent *float64 `json:"warnAtPercent"`

	HoldHours        float64 `json:"holdHours"`
	ResumeWhenClosed bool    `json:"resumeWhenClosed"`
	// FallbackModels are "provider/id", in order of preference.
	FallbackModels       []string `json:"fallbackModels"`
	FallbackAfterMinutes float64  `json:"fallbackAfterMinutes"`
	Notify               bool     `json:"notify"`
	// NotifyCommand is a program and its arguments, or empty for none.
	NotifyCommand []string `json:"notifyCommand"`

	// Unusable says why the file cannot be trusted. It is empty when it can.
	Unusable string `json:"-"`
}

// DefaultQuota returns the settings that hold when there is no file.
func DefaultQuota() Quota {
	showUsageFrom, warnAtPercent := 75.0, 90.0
	return Quota{
		Enabled:                        true,
		PollMinutes:                    30,
		ResetSlackSeconds:              5,
		MinResumeDelaySeconds:          20,
		MaxResumesPerEpisode:           3,
		ResumeAtHintIfUsageUnavailable: true,
		ShowUsageFrom:                  &showUsageFrom,
		WarnAtPercent:                  &warnAtPercent,
		KeepAwakeHours:                 6,
		HoldHours:                      6,
		FallbackModels:                 []string{},
		FallbackAfterMinutes:           15,
		Notify:                         true,
		NotifyCommand:                  []string{},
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
	model := matching(`models such as "provider/id"`, `^[^/\s\x00-\x1f\x7f]+/[^\s\x00-\x1f\x7f][^\x00-\x1f\x7f]*$`, 200)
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
			{"retryIfResetUnknown", "Retry at growing intervals when neither the error nor a usage check tells when the quota resets.", boolean()},
			{"reservePercent", "Start nothing unattended while a shared window has this percentage or less left; 0 keeps no reserve.", number(0, 99)},
			{"keepAwakeHours", "Keep the machine from idle sleep for a turn that resumes within this many hours; 0 never does.", number(0, 168)},
			{"showUsageFrom", "The percentage used from which the footer shows a window; 0 shows it always.", orNever(number(0, 100))},
			{"warnAtPercent", "The percentage used at which a window gives one notice.", orNever(number(0, 100))},
			{"holdHours", "The longest that a subagent's request is held while it waits for a quota; 0 never holds one.", number(0, 168)},
			{"resumeWhenClosed", "Finish a waiting turn in the background after its session is closed.", boolean()},
			{"fallbackModels", "Models to continue on while the session's own has no quota, in order of preference.", orEmpty(listOf(model, 20))},
			{"fallbackAfterMinutes", "Continue on a fallback model only if the wait would be longer than this.", number(0, 525_600)},
			{"notify", "Notify you when a turn stops, when its resumed run ends, and when a wait is given up.", boolean()},
			{"notifyCommand", "A program to run for each notification, followed by its arguments. No shell reads it.", commandLine()},
		},
	}
}

// Fallbacks returns FallbackModels as models.
func (q Quota) Fallbacks() (models []protocol.Model) {
	for _, listed := range q.FallbackModels {
		provider, id, _ := strings.Cut(listed, "/")
		models = append(models, protocol.Model{Provider: provider, ID: id})
	}
	return models
}

// WithSlack is when a stated reset is acted on. An unknown one stays zero.
func (q Quota) WithSlack(reset time.Time) time.Time {
	if reset.IsZero() {
		return reset
	}
	return reset.Add(time.Duration(q.ResetSlackSeconds * float64(time.Second)))
}
