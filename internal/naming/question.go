package naming

import (
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/naming/prompt"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

// Question is a title job and the model to put it to. The live machine and `pi-valet name` both ask through it.
type Question struct {
	job prompt.Job
	// Models are the configured one, if any, and then the session's own. No other is ever asked.
	Models   []protocol.Model
	thinking string
}

// NewQuestion reports false if there is nothing to name from.
func NewQuestion(in prompt.Input, using protocol.Using) (Question, bool) {
	q := Question{Models: []protocol.Model{using.Model}, thinking: in.Config.ThinkingLevel}
	if provider, id, ok := strings.Cut(in.Config.Model, "/"); ok {
		q.Models = []protocol.Model{{Provider: provider, ID: id}, using.Model}
	}
	if q.thinking == config.Inherit {
		q.thinking = using.Thinking
	}
	in.Thinking = q.thinking != "off"
	var ok bool
	q.job, ok = prompt.NewJob(in)
	return q, ok
}

// Effect is the request to send now.
func (q *Question) Effect(id int) protocol.Complete {
	p := q.job.Prompt()
	return protocol.Complete{ID: id, Models: q.Models, Thinking: q.thinking, System: p.System, User: p.User, MaxTokens: p.MaxTokens}
}

// Timeout is how long the model gets for each request.
func (q *Question) Timeout() time.Duration {
	if q.thinking == "off" {
		return 30 * time.Second
	}
	return 120 * time.Second
}

// TimedOut is the reason to give when it has not answered by then.
func (q *Question) TimedOut() string {
	return fmt.Sprintf("the model did not answer within %.0f s", q.Timeout().Seconds())
}

// Answer judges the host's reply. After Again, Effect is the next request.
func (q *Question) Answer(reply protocol.Completed) prompt.Outcome {
	if reply.Error != "" {
		return prompt.Outcome{Kind: prompt.Failed, Reason: reasonFor(reply.Error)}
	}
	var outcome prompt.Outcome
	q.job, outcome = q.job.Answer(prompt.Reply{Text: reply.Text, Truncated: reply.Truncated})
	return outcome
}

// reasonFor puts a provider's own message in the place of its JSON, whose request id would make every failure a new one.
func reasonFor(failure string) string {
	if at := strings.IndexByte(failure, '{'); at >= 0 {
		for _, message := range gjson.GetMany(failure[at:], "error.message", "message", "detail", "error") {
			if message.Str != "" {
				failure = failure[:at] + message.Str
				break
			}
		}
	}
	// A gateway's page says no more than its status does.
	if strings.Contains(strings.ToLower(failure), "<html") {
		before, _, _ := strings.Cut(failure, "<")
		failure = before + "an error page"
	}
	return strings.TrimRight(text.Cut(redact.Secrets(text.Line(failure)), 200), ".")
}
