package resume

import (
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

// tellOfSubagents says why a turn stands still while a subagent waits, and why one has failed.
func (r *run) tellOfSubagents() {
	now := time.Now()
	r.subagentsSeenAt = now
	for _, news := range r.subagents.Look(now) {
		if news.HasNewTime {
			r.screen.Say("A subagent has hit a usage limit, and resumes at " + text.Clock(news.ResumeAt, now) + ".")
		}
		for _, notice := range []string{news.SwitchNotice, news.EndNotice} {
			if notice != "" {
				r.screen.Say(notice)
			}
		}
	}
}
