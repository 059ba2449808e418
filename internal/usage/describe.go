package usage

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

// Lines describes logins in full, for a notice in a host.
func Lines(logins []Login, now time.Time) (lines []string) {
	for _, l := range ByLabel(logins) {
		heading, bars := l.Describe(now)
		lines = append(append(lines, heading+":"), bars...)
	}
	if lines == nil {
		return []string{"No usage is known yet; /quota-resume check asks for it."}
	}
	return lines
}

// Describe gives a login's heading, and the lines that go under it.
func (l Login) Describe(now time.Time) (heading string, lines []string) {
	if len(l.Readings) == 0 {
		return l.Label, []string{"Usage is unknown: " + text.Line(cmp.Or(l.Error, "on this host, the plan's figures come only with its responses")) + "."}
	}
	heading = l.Label + ", as of " + text.Span(now.Sub(l.At)) + " ago"
	if now.Sub(l.At) < time.Minute {
		heading = l.Label + ", just now"
	}
	width := 0
	for _, r := range l.Readings {
		width = max(width, utf8.RuneCountInString(r.Label))
	}
	for _, r := range l.Readings {
		line := fmt.Sprintf("%-*s  %s", width, r.Label, bar(r.UsageWindow, now))
		if l.At.Sub(r.At) > trustedFor {
			line += "  (" + text.Span(now.Sub(r.At)) + " old)"
		}
		lines = append(lines, text.Verbatim(line))
		if pace := weeklyPace(r, now); pace != "" {
			lines = append(lines, "  "+pace)
		}
	}
	if l.refusedSince(now) {
		lines = append(lines, "A turn has hit a usage limit since.")
	}
	if l.Error != "" {
		lines = append(lines, "A later check failed: "+text.Line(l.Error)+".")
	}
	return heading, lines
}

func bar(w plans.UsageWindow, now time.Time) string {
	filled := used(w)
	if w.Unknown && !w.Refused {
		filled = 0
	}
	line := fmt.Sprintf("%s %4s", text.Bar(filled, 100), figure(w))
	switch {
	case w.ResetAt.IsZero():
	case w.ResetAt.Before(now):
		line += "  was due to reset " + text.Clock(w.ResetAt, now)
	default:
		line += "  resets " + text.Clock(w.ResetAt, now)
	}
	if w.Cap != "" {
		line += "  " + w.Cap
	} else if w.Allowed {
		line += "  still allowed"
	}
	return line
}

// figure rounds down, which keeps 100% for a window that really is used up.
func figure(w plans.UsageWindow) string {
	switch {
	case w.Refused:
		return "blocked"
	case w.Unknown:
		return "unknown"
	}
	return fmt.Sprintf("%.0f%%", math.Floor(w.Percent))
}

// briefFigure adds the reset of a window that is used up.
func briefFigure(r ledger.Reading, now time.Time) string {
	if r.Exhausted() && r.ResetAt.After(now) {
		return figure(r.UsageWindow) + " until " + text.Clock(r.ResetAt, now)
	}
	return figure(r.UsageWindow)
}

// Brief gives a login's figures on one line.
func (l Login) Brief(now time.Time) string {
	var parts []string
	for _, r := range l.Readings {
		if !r.Unknown && !hasEnded(r, now) {
			parts = append(parts, text.Line(r.Label)+" "+briefFigure(r, now))
		}
	}
	line := l.Label + ": " + cmp.Or(strings.Join(parts, " · "), "usage unknown")
	if now.Sub(l.At) > trustedFor || l.refusedSince(now) {
		line += " (" + text.Span(now.Sub(l.At)) + " old)"
	}
	return line
}

// Line gives the tightest shared window of each login in a few words, for a status bar or a prompt.
func Line(logins []Login, now time.Time) string {
	var parts []string
	for _, l := range ByLabel(logins) {
		if !slices.ContainsFunc(logins, func(other Login) bool { return other.Plan == l.Plan && other.Label != l.Label }) {
			l.Label = l.Plan.Name()
		}
		r, known := tightest(l.readingsOf(l.Usage().Shared()), now)
		part := plain(l.Label+" "+r.Label) + " " + briefFigure(r, now)
		switch {
		case !known:
			part = plain(l.Label) + " unknown"
		case r.Exhausted() && r.ResetAt.After(now):
			// However old the figure, a full window stays so until then.
		case isOld(r, now) || hasEnded(r, now) || l.refusedSince(now):
			part += " (old)"
		}
		parts = append(parts, part)
	}
	return cmp.Or(strings.Join(parts, " · "), "no usage known")
}

// plain keeps a vendor's words from meaning anything to tmux or to a shell's prompt.
func plain(words string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,-()", r) {
			return r
		}
		return -1
	}, words)
}
