package recovery

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/clock"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

// The reasons for a retry, and for a wait to go on.
const (
	quotaIsBack       Reason = "quota is back"
	statedResetPassed Reason = "stated reset passed"
	// blindRetry is a try at an interval, as nobody can tell the reset.
	blindRetry Reason = "blind retry"
	// otherModel is the first try on a model that the turn was just moved to.
	otherModel Reason = "first try on this model"
	nextPrompt Reason = "next prompt"
	// byUser also covers a run that another extension starts.
	byUser Reason = "by the user"

	atReset          Reason = "at the reset"
	atStatedReset    Reason = "at the stated reset"
	ifConfirmed      Reason = "if a check confirms it"
	afterQuietHours  Reason = "after quiet hours"
	inReserve        Reason = "in the reserve"
	otherInReserve   Reason = "other model in reserve"
	onOtherModel     Reason = "on another model"
	checking         Reason = "checking"
	resetUnknown     Reason = "reset unknown"
	usageUnreadable  Reason = "usage unreadable"
	unreachable      Reason = "unreachable"
	agentBusy        Reason = "agent busy"
	directoryBusy    Reason = "directory busy"
	checksAreOff     Reason = "checks are off"
	tooLarge         Reason = "too large"
	settingsUnusable Reason = "settings unusable"
	conditionsDiffer Reason = "conditions differ"
	cannotSave       Reason = "cannot save"
)

const (
	afterCheck     = "when a check shows that the quota is back"
	blindRetryHint = `"retryIfResetUnknown": true in quota-auto-continue.json tries such a turn at growing intervals.`
	// SubagentCutOff says what becomes of a subagent whose parent is closed while it waits.
	SubagentCutOff = "A subagent that was waiting for its quota is cut off. Open the session and send a message to go on."
)

// sentences has all that the machine says, apart from its endings. $1 and $2 are details, and fill knows the other names.
var sentences = map[Reason]string{
	atReset:           "$turn resumes $at.",
	statedResetPassed: "$turn resumes $at.",
	atStatedReset:     "$turn resumes $at, going by the error's reset hint.",
	ifConfirmed:       "$turn resumes $at, if a check then shows that the quota is back.",
	afterQuietHours:   "$turn resumes $at, when quiet hours end.",
	quotaIsBack:       "$turn resumes $at, as the quota is back.",
	otherModel:        "$turn resumes $at, as the quota is back.",
	blindRetry:        "$turn resumes $at, on the chance that the quota is back, since nothing tells its reset.",
	nextPrompt:        "$turn resumes $at.",
	onOtherModel:      "$turn resumes $at on $1.",
	inReserve:         "$turn resumes $afterReserve: $reserve. $spend.",
	checking:          "$turn resumes " + afterCheck + ".",
	resetUnknown:      "The reset time is unknown; the turn resumes " + afterCheck + ", the next being $checkAt.",
	usageUnreadable:   "The reset time is unknown and usage cannot be read; the next check is $checkAt. " + blindRetryHint,
	unreachable:       "The provider cannot be reached; the turn resumes " + afterCheck + ".",
	checksAreOff:      "The reset time is unknown and periodic checks are off; /quota-resume check looks again.",
	agentBusy:         "$turn resumes when the agent is idle.",
	directoryBusy:     "$turn resumes when the host or the directory is free.",

	"limit reached":        "Usage limit reached.",
	"window used up":       "Usage limit reached ($1).",
	"resets":               "It resets $1.",
	"no known reset":       "The reset time is unknown.",
	"resume finishes it":   "`$resume` waits for it and finishes the turn.",
	"resend size":          "Resuming resends $size.",
	"cancel hint":          "/quota-resume cancel stops the wait.",
	"menu hint":            "/valet can go on with another subscription, or stop the wait.",
	"stopped earlier":      "This session's last turn stopped on a usage limit.",
	"resumes by itself":    "It resumes by itself, tools included, once the quota is back, and $1 at the earliest.",
	"no longer held":       "The stopped turn is no longer held, and will resume by itself. /quota-resume cancel stops the wait.",
	"recovery is off":      "Quota recovery is off: `enabled` is false in quota-auto-continue.json.",
	"open elsewhere":       "This session was already open in another process, so its stopped turn will not resume here.",
	"too old":              "The last turn stopped on a usage limit $1 ago, too long to resume by itself. $byHand.",
	"turn finished":        "The resumed turn has finished.",
	"turn finished saying": "The resumed turn has finished: $1",
	"reserve unseen":       "reservePercent cannot be kept on $model, as its usage cannot be read.",
	"wait goes on":         "The retry did not reach a working provider, so the wait goes on.",
	"runs already":         "The turn is running already. If it hits a limit again, it will not resume.",
	"retried already":      "The turn is being retried already.",
	"try when idle":        "The agent is busy. Try again when it is idle.",
	"nothing to retry":     "The last turn did not fail, so there is nothing to retry.",
	"no longer at a limit": "The limit is no longer what stops the turn, so the model stays as it is.",
	"nothing to cancel":    "No turn is waiting for a quota.",
	"print mode would end": "Print mode would exit before the turn ran. $byHand.",

	"resuming: " + nextPrompt:        "Starting the next queued prompt.",
	"resuming: " + byUser:            "Retrying the failed turn.",
	"resuming: " + quotaIsBack:       "Resuming the stopped turn: the quota is back.",
	"resuming: " + statedResetPassed: "Resuming the stopped turn on the reset hint; usage could not be confirmed.",
	"resuming: " + blindRetry:        "Trying the stopped turn again; nothing tells whether the quota is back.",

	"prompts wait":         "The last turn has finished, with $queued still to run.",
	"prompts follow":       "$queued will run after it.",
	"prompts may have run": "$queued went back to the editor, but the other process may have run some.",
	"message refused":      "Your message was refused too, and goes with the stopped turn.",
	"follow-up hint":       "$1 queues a prompt for after it instead.",
	"prompts returned":     "$queued did not run, and went back to the editor.",
	"prompts not run":      "$queued did not run here, and will be in the editor when you open the session.",

	"select it yourself":   "$1 is back at $2; to go on with it then, select it and type /quota-resume now.",
	"select another model": "To go on at once, select another model and type /quota-resume now.",
	"host cannot switch":   "fallbackModels is not used, as this host cannot switch models without changing your saved default.",
	"no usable fallback":   "No model of fallbackModels has a login, quota and a large enough context.",
	otherInReserve:         "$1 is not used, as it has no more left than reservePercent.",
	"switched":             "$model has no quota, so the turn goes on with $1. $wayBack",
	"switched late":        "The host was switching to $fallback already, so the session is on that model now. $wayBack",
	"switched back late":   "The host was switching back to $own already, so the session is on that model now.",
	"switch failed":        "The host could not switch to $1.",
	"fallback broke":       "$model failed too, for another reason than its quota: $1.",
	"back for now":         "Back on $own for now: $model cannot go on.",
	"back on own model":    "Back on $own: its quota has returned.",
	"return failed":        "The host could not switch back to $own. Select it yourself when you want it.",

	"no wait to leave":      "No turn of a saved session is waiting for a quota.",
	"background refused":    "This turn cannot be finished in the background: $1.",
	"background agreed":     "If you quit or leave this session, its turn will be finished in the background, with its tools running unattended.",
	"report: on":            "Quota recovery is on; a waiting turn checks usage $1.",
	"report: off":           "Quota recovery is off; /quota-resume on turns it on.",
	"report: held":          "Quota recovery is held while $unusable.",
	"report: no wait":       "No turn is waiting.",
	"report: stopped":       "A turn stopped on a usage limit.",
	"report: resumed":       "The stopped turn has been resumed.",
	"report: attempts used": "Attempts used: $1 of $2.",
	"report: queued":        "Still to run: $queued.",
	"report: next check":    "The next check is $checkAt.",
}

// line is a sentence, and the reason that it words.
type line struct {
	reason Reason
	text   string
}

func templateOf(reason Reason) string {
	return cmp.Or(sentences[reason], strings.TrimSpace(endings[reason].sentence+" "+endings[reason].remedy))
}

// line words a reason. What is filled in stays text, since it is not looked at again.
func (m *Machine) line(reason Reason, details ...string) line {
	return line{reason, os.Expand(templateOf(reason), func(name string) string {
		if n, err := strconv.Atoi(name); err == nil {
			return text.Line(details[n-1])
		}
		return text.Line(m.fill(name))
	})}
}

func (m *Machine) fill(name string) string {
	var decided decision
	if w, ok := m.state.(*waiting); ok {
		decided = w.decided
	}
	switch e, own := m.episode, m.wayBack.Own.Model.String(); name {
	case "turn":
		if e != nil && e.failure.Finished {
			return "The queue"
		}
		return "The turn"
	case "queued":
		return text.Count(m.Queued, "queued prompt")
	case "at":
		return timeAndCountdown(decided.at, m.Now)
	case "checkAt":
		return timeAndCountdown(decided.checkAt, m.Now)
	case "afterReserve":
		if decided.at.IsZero() {
			return "when a check shows more room"
		}
		return timeAndCountdown(decided.at, m.Now)
	case "reserve":
		return fmt.Sprintf("the %s limit has %.0f%% left, and reservePercent keeps %g%%", decided.reserve.Window, decided.reserve.Left, m.Config.ReservePercent)
	case "spend":
		if m.session.Mode.keepsRunOpen {
			return "Lowering reservePercent lets it start sooner"
		} else if m.session.Mode.unattended {
			return "To spend the reserve, open the session and type /quota-resume now"
		}
		return "/quota-resume now spends the reserve"
	case "model":
		return e.model.String()
	case "own":
		return own
	case "fallback":
		return m.wayBack.Model.String()
	case "wayBack":
		if m.wayBack.Unwatchable {
			return "pi-valet cannot tell when " + own + " has quota again; select it yourself when it does."
		}
		return "It returns to " + own + " when that one's quota is back."
	case "size":
		if e.failure.Tokens >= 1000 {
			return fmt.Sprintf("about %dk tokens", (e.failure.Tokens+500)/1000)
		}
		return "about " + text.Count(e.failure.Tokens, "token")
	case "attempts":
		return text.Count(e.attempts, "attempt")
	case "cap":
		return m.facts().verdict.Cap
	case "holdHours":
		return fmt.Sprint(m.Config.HoldHours)
	case "unusable":
		return m.Config.Unusable
	case "cannotSave":
		return m.Hold.CannotSave
	case "differences":
		return m.Hold.Differences()
	case "resume":
		return m.session.ResumeCommand
	case "anyway":
		return m.howToOverrule()
	case "byHand":
		return m.byHand()
	}
	return "$" + name
}

// byHand says how the user can retry the turn.
func (m *Machine) byHand() string {
	switch mode := m.session.Mode; {
	case !mode.unattended:
		return "/quota-resume now retries it"
	case mode.HasParent || m.session.Unsaved:
		return "Run the task again when the quota is back"
	}
	return "Open the session and type /quota-resume now to retry it"
}

func (m *Machine) howToOverrule() string {
	switch mode, resume := m.session.Mode, m.session.ResumeCommand; {
	case !mode.unattended && m.Hold.Place == "" && !m.session.Unsaved:
		return "/quota-resume now runs it anyway. To run it with what it had, quit and run `" + resume + "`."
	case !mode.unattended:
		return "/quota-resume now runs it anyway."
	case mode.HasParent || m.session.Unsaved:
		return m.byHand() + "."
	default:
		return "`" + resume + " --anyway` runs it all the same."
	}
}

// HeldError words a hold for `pi-valet resume` and `pi-valet status`, where no machine runs.
type HeldError string

func (e HeldError) Error() string { return string(e) }

// Err returns a HeldError, or nil if the hold is zero.
func (h Hold) Err(resumeCommand string) error {
	if h == (Hold{}) {
		return nil
	}
	m := &Machine{session: Session{Mode: InCommand, ResumeCommand: resumeCommand}, World: World{Hold: h}}
	return HeldError(m.line(h.reason()).text)
}

// Differences says what is not as it was for the turn, if anything.
func (h Hold) Differences() string { return strings.Trim(h.Place+"; "+h.Permissions, "; ") }

func joined(lines []line) protocol.Notify {
	var codes, texts []string
	for _, l := range lines {
		codes, texts = append(codes, string(l.reason)), append(texts, l.text)
	}
	return protocol.Notify{Text: strings.Join(texts, " "), Code: strings.Join(codes, ", "), Level: "warning"}
}

func (m *Machine) warn(lines ...line) { m.emit(joined(lines)) }

func (m *Machine) inform(lines ...line) {
	notice := joined(lines)
	notice.Level = "info"
	m.emit(notice)
}

func timeAndCountdown(t, now time.Time) string {
	return fmt.Sprintf("at %s (%s)", text.Clock(clock.Latest(t, now), now), countdown(t, now))
}

// countdown counts the last minute in seconds.
func countdown(t, now time.Time) string {
	if left := t.Sub(now); left < time.Minute {
		return fmt.Sprintf("in %.0fs", max(0, math.Ceil(left.Seconds())))
	}
	return "in " + text.Span(t.Sub(now))
}
