package ledger

import (
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

// sinceFull reads an answer in the light of the windows that were full before it. Only their own figures can show
// that the quota is back: one that has gone missing stays, as unknown, and once all have room no other figure is needed.
func (a *Account) sinceFull(answer Answer, now time.Time) plans.Usage {
	usage := answer.Usage
	if len(usage.Windows) == 0 {
		return usage
	}
	usage.Windows = slices.Clone(usage.Windows)
	hasRoomAgain, isMissing := false, false
	for _, before := range a.FiguresOf(answer.Login).Readings {
		if !a.awaits(before.UsageWindow, now) || usage.Plan.CheckOmits(before.UsageWindow) {
			continue
		}
		missing := plans.UsageWindow{Label: before.Label, Scope: before.Scope, ResetAt: before.ResetAt, Unknown: true, WasFull: true}
		switch i := slices.IndexFunc(usage.Windows, func(w plans.UsageWindow) bool { return isSameWindow(w, missing) }); {
		case i < 0:
			usage.Windows, isMissing = append(usage.Windows, missing), true
		case usage.Windows[i].Unknown:
			usage.Windows[i], isMissing = missing, true
		case !usage.Windows[i].Exhausted():
			hasRoomAgain = true
		}
	}
	if hasRoomAgain && !isMissing {
		usage.Windows = slices.DeleteFunc(usage.Windows, func(w plans.UsageWindow) bool { return w.Unknown })
	}
	return usage
}

// awaits reports whether a window was full when last seen, and either still would be or may be what a session waits for.
func (a *Account) awaits(w plans.UsageWindow, now time.Time) bool {
	// A refusal with no reset stands for the vendor's flags, and is simply absent once they allow requests.
	if isFlag := w.Refused && w.ResetAt.IsZero(); isFlag || !w.Exhausted() && !w.WasFull {
		return false
	}
	return w.ResetAt.After(now) || len(a.Waiters) > 0 && (w.ResetAt.IsZero() || w.ResetAt.After(a.RefusedAt))
}

// isSameWindow goes by the period alone within a scope, since responses and checks name a model differently.
func isSameWindow(a, b plans.UsageWindow) bool {
	periodA, _, _ := strings.Cut(a.Label, " ")
	periodB, _, _ := strings.Cut(b.Label, " ")
	return a.Scope == b.Scope && (a.Label == b.Label || a.Scope != "" && periodA == periodB)
}
