package title

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/transcript"
)

var styles = []config.Style{config.Structured, config.Imperative, config.Short}

func settings(style config.Style) config.Naming {
	c := config.DefaultNaming()
	c.Style = style
	return c
}

func user(s string) transcript.Message { return transcript.Message{Role: transcript.User, Text: s} }
func assistant(s string) transcript.Message {
	return transcript.Message{Role: transcript.Assistant, Text: s}
}

func localName(c config.Naming, conversation transcript.Conversation) string {
	got, ok := Local(c, conversation)
	switch {
	case !ok:
		return "(none)"
	case c.Style == config.Structured:
		return got.Type + "｜" + got.Topic
	}
	return got.Topic
}

// TestLocalGolden runs testdata/local. "name" titles its input as one request, in each style.
// "session" takes a request a line, or a reply after "assistant: ", and shows the name after each request.
func TestLocalGolden(t *testing.T) {
	datadriven.Walk(t, "testdata/local", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			c := config.DefaultNaming()
			d.MaybeScanArgs(t, "language", &c.NameLanguage)
			if arg, ok := d.Arg("types"); ok {
				c.Types = arg.Vals
			}
			var out strings.Builder
			if d.Cmd == "name" {
				for _, c.Style = range styles {
					fmt.Fprintln(&out, localName(c, transcript.Conversation{user(d.Input)}))
				}
				return out.String()
			}
			var conversation transcript.Conversation
			for line := range strings.SplitSeq(d.Input, "\n") {
				if reply, ok := strings.CutPrefix(line, "assistant: "); ok {
					conversation = append(conversation, assistant(reply))
					continue
				}
				conversation = append(conversation, user(line))
				fmt.Fprintln(&out, localName(c, conversation))
			}
			return out.String()
		})
	})
}
