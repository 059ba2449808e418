package recovery

import (
	"cmp"

	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/session/record"
)

// Reason is why a wait ends or goes on, and so the code of a sentence. Those that are exported are stored, and
// `pi-valet status --json` prints them, so their values must not change.
type Reason string

// The outcomes of a wait.
const (
	Succeeded       Reason = record.Succeeded
	Aborted         Reason = "aborted"
	NewInput        Reason = "new input"
	OtherModel      Reason = "another model"
	Navigated       Reason = "moved in the tree"
	Cancelled       Reason = "cancelled"
	TurnedOff       Reason = "turned off"
	OutOfTries      Reason = "attempt limit"
	HostRefused     Reason = "refused by the host"
	OtherError      Reason = "another error"
	Unfinished      Reason = "unfinished"
	InCopy          Reason = "went on in a copy"
	Capped          Reason = "workspace cap"
	NotSaved        Reason = "not saved"
	GivenUp         Reason = "given up"
	Interrupted     Reason = "interrupted"
	WentOnElsewhere Reason = "went on elsewhere"
)

// Further reasons for a wait to end.
const (
	hostsRetryStopped  Reason = "host's retry stopped"
	cancelledDuringRun Reason = "cancelled during the run"
	turnOrModelChanged Reason = "turn or model changed"
	refusedForDays     Reason = "refused for days"
	incurable          Reason = "incurable"
	incurableUnchecked Reason = "incurable by its words"
	modelNotSelected   Reason = "model not selected"
	noWindow           Reason = "no window"
	cannotRetry        Reason = "cannot retry"
	noResetStated      Reason = "no reset stated"
	statedResetNotUsed Reason = "stated reset not used"
	pastHoldHours      Reason = "past holdHours"
	nothingQueued      Reason = "nothing queued"
	leftOnRecord       Reason = "left on record"
	nothingStopped     Reason = "nothing stopped"
)

// when says in which cases a part of an ending applies.
type when int

const (
	// ifWaitedFor leaves out the retry of a failure that had no wait.
	ifWaitedFor when = iota
	// ifStillWaiting also leaves out a turn that runs again.
	ifStillWaiting
	always
	never
)

// ending is one way for a wait to end. Once that is recorded, reopening the session does not bring the wait back.
type ending struct {
	// outcome is what is stored and listed, if that is not the reason itself.
	outcome        Reason
	recorded, told when
	// needsUser means that the task is left unfinished, although the user did not ask for that.
	needsUser bool
	// byUser means that the user is there, and needs no alert.
	byUser           bool
	sentence, remedy string
}

const sendMessage = "Send a message to go on."

func givenUp(sentence, remedy string) ending {
	return ending{outcome: GivenUp, recorded: never, told: always, needsUser: true, sentence: sentence, remedy: remedy}
}

var endings = map[Reason]ending{
	Succeeded:          {},
	nothingQueued:      {outcome: Succeeded},
	cancelledDuringRun: {outcome: Cancelled, recorded: always},
	Cancelled:          {recorded: always, told: always, sentence: "The wait is cancelled.", remedy: "$byHand."},
	Aborted:            {sentence: "The resumed turn was stopped, and will not resume again.", remedy: sendMessage},
	hostsRetryStopped: {outcome: Aborted, recorded: always, told: always,
		sentence: "You stopped the host's retry, so the turn will not resume by itself.", remedy: "$byHand."},
	NewInput: {told: ifStillWaiting, sentence: "Your message has ended the wait."},
	Navigated: {told: ifStillWaiting,
		sentence: "You have moved away from the stopped turn, so the wait has ended.", remedy: "If you return to it, /quota-resume now retries it."},
	TurnedOff: {told: ifStillWaiting, sentence: sentences["recovery is off"] + " The wait has ended.", remedy: "$byHand."},
	InCopy: {told: always,
		sentence: "The stopped turn was taken up in a copy of this session, $1, so it will not resume here too.", remedy: "$byHand all the same."},
	WentOnElsewhere: {recorded: never, told: always,
		sentence: "This session was carried on in another process, so its stopped turn will not resume here.", remedy: "Open it again to see that work."},

	OtherModel: {told: always, needsUser: true, byUser: true, sentence: "The model has changed, so the wait has ended.",
		remedy: "/quota-resume now retries the turn on the selected model; selecting $model again brings the wait back."},
	turnOrModelChanged: {outcome: OtherModel, told: always, needsUser: true, byUser: true,
		sentence: "The model or the last turn has changed, so the wait has ended.", remedy: "$byHand."},
	Unfinished: {needsUser: true, sentence: "The resumed turn ended on a tool call with no reply after it, so it may be unfinished.", remedy: sendMessage},
	OutOfTries: {recorded: always, told: always, needsUser: true, sentence: "The turn is still refused after $attempts, so the wait has ended.", remedy: "$byHand."},
	refusedForDays: {outcome: OutOfTries, needsUser: true,
		sentence: "The turn has been refused for eight days with no known reset, so the wait has ended.", remedy: "$byHand."},
	HostRefused:        {told: always, needsUser: true, sentence: "The host will not retry the stopped turn.", remedy: sendMessage},
	OtherError:         {told: always, needsUser: true, sentence: "The resumed turn failed for another reason, so the wait has ended.", remedy: "$byHand."},
	incurable:          {outcome: OtherError, told: always, needsUser: true, sentence: "Waiting will not cure this failure: $1."},
	incurableUnchecked: {outcome: OtherError, told: always, needsUser: true, sentence: "Usage could not be checked. Going by the error, waiting will not cure this failure: $1."},
	Capped:             {needsUser: true, sentence: "Waiting will not cure this failure: $cap.", remedy: "Once its administrator has lifted that, retry the turn. $byHand."},
	NotSaved: {recorded: never, told: always, needsUser: true, sentence: "The resumed turn could not be saved ($1), so it was stopped, and will not run again by itself.",
		remedy: "Mend that, and see what its tools have done before you go on."},
	Interrupted: {recorded: never, told: never, needsUser: true},

	GivenUp:          givenUp("", ""),
	modelNotSelected: givenUp("The last turn stopped on the usage limit of $model, which is not the selected model.", "$byHand."),
	noWindow:         givenUp("The host uses an API key for this model, and a key has no usage window to wait for.", ""),
	cannotRetry: givenUp("Usage limit reached. This host cannot retry a turn without adding a message, so nothing will be sent.",
		"Send a message when the quota is back."),
	noResetStated:      givenUp("The turn stopped on a usage limit, but it states no reset and its usage cannot be checked.", "$byHand; "+blindRetryHint),
	statedResetNotUsed: givenUp("The turn stopped on a usage limit, but its usage cannot be checked and resumeAtHintIfUsageUnavailable is off.", "$byHand."),
	pastHoldHours:      givenUp("A subagent has failed on the usage limit of $model. The quota $1 within holdHours ($holdHours).", "$byHand."),
	// An open session is held for these. A caller cannot wait for its user.
	tooLarge:         givenUp("$turn would resend $size, more than maxResumeTokens, so it will not resume by itself.", "$byHand."),
	settingsUnusable: givenUp("$turn will not resume by itself while $unusable.", "Mend that file. $byHand."),
	conditionsDiffer: givenUp("$turn is held, since $differences.", "$anyway"),
	cannotSave:       givenUp("$turn is held, since its work could not be saved: $cannotSave.", "Mend that first."),

	// These leave nothing to say or to list.
	leftOnRecord:   {recorded: never, told: never},
	nothingStopped: {recorded: never, told: never},
}

// NeedsUser reports whether an outcome leaves the task unfinished, although the user did not ask for that.
func (r Reason) NeedsUser() bool { return endings[r].needsUser }

// end is the only way out of an episode. The details fill in its sentence.
func (m *Machine) end(reason Reason, details ...string) {
	if m.InEpisode() {
		m.endSaying(reason, m.line(reason, details...))
	}
}

// endAt is end for a new failure, which may not have been waited for so far.
func (m *Machine) endAt(f Failure, reason Reason) {
	if !m.InEpisode() {
		m.begin(f)
	}
	m.episode.failure = f
	m.end(reason)
}

func (m *Machine) endSaying(reason Reason, lines ...line) {
	how, mode := endings[reason], &m.session.Mode
	outcome, notice := cmp.Or(how.outcome, reason), joined(lines)
	applies := func(w when) bool {
		return w == always || (w != never && m.episode.onRecord() && (w == ifWaitedFor || m.Waiting()))
	}
	if applies(how.recorded) {
		m.save(outcome)
	}
	ended := m.outlookAt(Over)
	ended.Ended, ended.EndedAt = outcome, m.Now
	switch isTold := applies(how.told) && notice.Text != ""; {
	case reason == leftOnRecord && m.episode.onRecord() && m.episode.saved.Ended == "":
		ended.Stage, ended.Ended, ended.ResumeAt, ended.Reserve = Left, "", m.episode.saved.FirstReset(), m.outlook.Reserve
	case reason == leftOnRecord || reason == nothingStopped:
		ended = Outlook{LastSwitch: m.outlook.LastSwitch}
	case reason == Interrupted:
		ended = ended.Interrupted(m.Now)
	case reason == Succeeded && !ended.ResumedAt.IsZero():
		m.alert(m.turnFinished())
	case reason == Cancelled:
		m.inform(lines...)
	case isTold && reason == NewInput:
		m.newMessage, ended.Note = newMessage{sentAt: m.Now}, notice.Text
	case isTold:
		m.warn(lines...)
		if ended.Note = notice.Text; how.needsUser && !how.byUser {
			m.alert(lines...)
		}
	}
	if mode.isScript() {
		// A script's host may not see that the task is unfinished, and its later prompts would each wait for the quota again.
		m.keepOpen.Failed = m.keepOpen.Failed || (ended.Stage == Over && outcome != Succeeded && outcome != NewInput)
		mode.exits = mode.exits || outcome == Cancelled
	}
	m.endPrompts(reason, outcome)
	m.leaveQueue()
	m.become(idle{}, "the wait ends")
	m.episode, m.outlook = nil, ended
}

// closed leaves the record as it is. Unless a resumed turn has had output, the wait therefore stands.
func (m *Machine) closed() {
	if m.lastAttempt().progress >= GaveOutput || m.session.Mode.HasParent {
		m.end(Interrupted)
	}
	m.end(leftOnRecord)
	m.usage.Forget()
	m.report, m.prompts, m.newMessage = nil, promptQueue{}, newMessage{}
}

func (m *Machine) turnFinished() line {
	if m.ReplyStart == "" {
		return m.line("turn finished")
	}
	return m.line("turn finished saying", m.ReplyStart)
}

func (m *Machine) alert(lines ...line) {
	notice := joined(lines)
	m.emit(protocol.Alert{Text: notice.Text, Code: notice.Code})
}
