package usage

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
)

const (
	// rewriteAfter is how often figures that have not changed are entered again, to show that they still hold.
	rewriteAfter = time.Minute
	// The pace is taken over the last paceSpan, from at least paceSamples that lie at least paceLeast apart.
	paceSpan    = 30 * time.Minute
	paceLeast   = time.Minute
	paceSamples = 3
)

// Gauge shows one session how much of its plan is used: a status in the footer, and a notice as each window
// nears its end. It is pure, and asks for nothing: its figures come with responses, or from others' checks.
type Gauge struct {
	// Session is the session's id.
	Session string
	login   protocol.Identified
	// last is what the latest response said, and lastAt is when that was entered in the ledger.
	last   []plans.UsageWindow
	lastAt time.Time
	// hasStop means that the ledger had the model as refused when the footer was last made.
	hasStop bool
	// samples are the recent readings of each window, by its label.
	samples map[string][]ledger.Reading
}

// UseLogin names the login whose usage is shown. The zero value shows none.
func (g *Gauge) UseLogin(login protocol.Identified) {
	if login.Account != g.login.Account || login.InUse != g.login.InUse {
		*g = Gauge{Session: g.Session}
	}
	g.login = login
}

// Login is the one whose usage is shown.
func (g *Gauge) Login() protocol.Identified { return g.login }

// See takes a response's figures, and reports whether they are worth a call of Record.
func (g *Gauge) See(seen protocol.UsageSeen, now time.Time) bool {
	windows := plans.ParseLive(seen, now).Windows
	if len(windows) == 0 {
		return false
	}
	g.UseLogin(seen.Login)
	same := slices.EqualFunc(windows, g.last, func(a, b plans.UsageWindow) bool {
		return a.Label == b.Label && used(a) == used(b) && a.ResetAt.Sub(b.ResetAt).Abs() < time.Minute
	})
	if same && now.Sub(g.lastAt).Abs() < rewriteAfter {
		return false
	}
	g.last, g.lastAt = windows, now
	for _, w := range windows {
		g.sample(ledger.Reading{UsageWindow: w, At: now})
	}
	return true
}

func (g *Gauge) sample(r ledger.Reading) {
	if g.samples == nil {
		g.samples = map[string][]ledger.Reading{}
	}
	recent := slices.DeleteFunc(g.samples[r.Label], func(old ledger.Reading) bool {
		return r.At.Sub(old.At) > paceSpan || old.At.After(r.At) || ledger.HasReset(old.UsageWindow, r.UsageWindow, r.At)
	})
	g.samples[r.Label] = append(recent, r)
}

// Record enters the figures that See took in the ledger, under the account that a wait on this login would use.
func (g *Gauge) Record(shared ledger.Ledger, seen protocol.UsageSeen, now time.Time) {
	a := shared.Link(g.login.Account, cmp.Or(g.login.Alias, seen.Owner))
	a.Describe(plans.SourceFor(g.login).Plan, g.login.Host, g.login.Temporary)
	if figures := a.FiguresOf(g.login.InUse); !seen.Refused {
		a.LastModel = g.login.Physical()
		// A block that has no reset to end it is over once a request passes.
		figures.Readings = slices.DeleteFunc(figures.Readings, func(r ledger.Reading) bool { return r.Refused && r.ResetAt.IsZero() })
	}
	a.RecordResponse(now, g.login.InUse, g.last)
}

// current returns the login in use. If the host does not say which of several that is, none is shown.
func (g *Gauge) current(shared ledger.Ledger) Login {
	for _, l := range loginsOf(shared, shared.Find(g.login.Account)) {
		if l.Login == "" || l.Login == g.login.InUse {
			return l
		}
	}
	return Login{}
}

// Footer is the status for a model, or empty while none is to be shown. It holds until the time that comes with it, if any.
func (g *Gauge) Footer(shared ledger.Ledger, modelID string, settings config.Quota, now time.Time) (status string, until time.Time) {
	l := g.current(shared)
	r, known := tightest(l.readingsOf(l.Usage().WindowsFor(modelID)), now)
	known = known && (r.ResetAt.IsZero() || r.ResetAt.After(now))
	stop := standingStop(shared[shared.Find(g.login.Account)], now)
	g.hasStop = stop.Model.ID == modelID
	switch {
	case settings.ShowUsageFrom == nil:
	case g.hasStop && (!known || !r.Exhausted()):
		status, until = plans.OfProvider(stop.Model.Provider).Name()+" limit reached", stop.Until
	case known && used(r.UsageWindow) >= *settings.ShowUsageFrom:
		status, until = l.Plan.Name()+" "+r.Label+" "+figure(r.UsageWindow), r.ResetAt
	}
	if !until.IsZero() {
		status += " · resets " + text.Clock(until, now)
	}
	return text.Line(status), until
}

// standingStop is an account's last stop, unless its reset has passed or a later figure knows better.
func standingStop(a *ledger.Account, now time.Time) ledger.Stop {
	if a == nil || !a.Stop.Until.After(now) || slices.ContainsFunc(a.Figures, func(f ledger.Figures) bool {
		return slices.ContainsFunc(f.Readings, func(r ledger.Reading) bool { return r.At.After(a.RefusedAt) && !r.Unknown })
	}) {
		return ledger.Stop{}
	}
	return a.Stop
}

// HasStop reports whether an answer would be news to the ledger, and so worth a call of Answered.
func (g *Gauge) HasStop() bool { return g.hasStop }

// Answered notes that the login has served a turn, whatever the last refusal said.
func (g *Gauge) Answered(shared ledger.Ledger, modelID string) {
	g.hasStop = false
	if a := shared[shared.Find(g.login.Account)]; a != nil && a.Stop.Model.ID == modelID {
		a.Stop = ledger.Stop{}
	}
}

// MayBeExhausted reports whether any account of a provider's is known to be, so that it is worth asking which one is in use.
func MayBeExhausted(shared ledger.Ledger, provider string, now time.Time) bool {
	for _, a := range shared {
		if stop := standingStop(a, now); stop.Model.Provider == provider && provider != "" {
			return true
		}
	}
	return slices.ContainsFunc(Known(shared, now), func(l Login) bool {
		return l.Plan == plans.OfProvider(provider) && slices.ContainsFunc(l.Readings, func(r ledger.Reading) bool { return r.Exhausted() && !hasEnded(r, now) })
	})
}

// Warnings returns a notice for each of a model's windows that is nearly used up, unless this session has had it.
// The ledger remembers, so that opening the session again does not repeat it.
func (g *Gauge) Warnings(shared ledger.Ledger, modelID string, settings config.Quota, now time.Time) []string {
	l := g.current(shared)
	windows := l.Usage().WindowsFor(modelID)
	var notices []string
	for i := range l.Readings {
		r := &l.Readings[i]
		due := settings.WarnAtPercent != nil && used(r.UsageWindow) >= *settings.WarnAtPercent
		if due && !r.Unknown && !r.Refused && !hasEnded(*r, now) && slices.Contains(windows, r.UsageWindow) && r.MarkWarned(g.Session) {
			notices = append(notices, g.warning(l.Plan, r.UsageWindow, now))
		}
	}
	return notices
}

func (g *Gauge) warning(plan plans.Plan, w plans.UsageWindow, now time.Time) string {
	notice := fmt.Sprintf("%s: %s of the %s limit is used", plan.Name(), figure(w), w.Label)
	if !w.ResetAt.IsZero() {
		notice += fmt.Sprintf("; it resets at %s (in %s)", text.Clock(w.ResetAt, now), text.Span(w.ResetAt.Sub(now)))
	}
	switch lasts, known := g.lasts(w); {
	case !known:
	case !w.ResetAt.IsZero() && now.Add(lasts).After(w.ResetAt):
		notice += ". At the recent pace the rest lasts until then"
	default:
		notice += ". At the recent pace the rest lasts about " + text.Span(max(lasts, time.Minute))
	}
	return text.Line(notice + ".")
}

// lasts estimates how long the rest of a window will take to use.
func (g *Gauge) lasts(w plans.UsageWindow) (time.Duration, bool) {
	samples := g.samples[w.Label]
	if len(samples) < paceSamples || w.Exhausted() {
		return 0, false
	}
	first, last := samples[0], samples[len(samples)-1]
	span, rise := last.At.Sub(first.At), last.Percent-first.Percent
	// Figures may be whole numbers, so a smaller rise is mostly rounding.
	if span < paceLeast || rise < 1 {
		return 0, false
	}
	return time.Duration(float64(span) * (100 - w.Percent) / rise), true
}
