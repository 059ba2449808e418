package index

import (
	"bytes"
	"iter"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/redact"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

const (
	// chunkSize is the length past which a session's text goes on in a new chunk. An excerpt reads one chunk.
	chunkSize = 32 << 10
	// longestPassage is the length at which one message is split.
	longestPassage = 256 << 10
	// toolTextKept is how many bytes are kept from each end of a long command or of a failed tool's output.
	toolTextKept = 800
	passageEnd   = 0
)

// chunkText is a run of passages, each stored as its kind, its text and passageEnd.
//
// find scans only what was said, so the text of other passages stands apart, in tools.
// They keep their place in said with an empty text.
type chunkText struct{ said, tools []byte }

func isSaid(kind transcript.Kind) bool {
	return kind == transcript.RequestText || kind == transcript.ReplyText || kind == transcript.SummaryText
}

func (c *chunkText) add(kind transcript.Kind, passage string) {
	c.said = append(c.said, byte(kind))
	if isSaid(kind) {
		c.said = append(c.said, passage...)
	} else {
		c.tools = append(append(c.tools, passage...), passageEnd)
	}
	c.said = append(c.said, passageEnd)
}

func (c *chunkText) emptied() chunkText { return chunkText{c.said[:0], c.tools[:0]} }

func (c *chunkText) passages() iter.Seq2[transcript.Kind, []byte] {
	return func(yield func(transcript.Kind, []byte) bool) {
		var passage []byte
		for said, tools := c.said, c.tools; len(said) > 0; {
			kind := transcript.Kind(said[0])
			passage, said, _ = bytes.Cut(said[1:], []byte{passageEnd})
			if !isSaid(kind) {
				passage, tools, _ = bytes.Cut(tools, []byte{passageEnd})
			}
			if !yield(kind, passage) {
				return
			}
		}
	}
}

// chunker cleans a session's text and gathers it into chunks.
type chunker struct {
	emit    func(chunkText)
	pending chunkText
	// seen holds the pending chunk's tool text, since agents name the same files again and again.
	seen map[string]bool
	// unfinished is the part of a long message that is not in a chunk yet, and overlap the end of the part that is.
	unfinished, overlap string
}

// storable is text as the cache may hold it. Controls go first, as they could hide a secret.
func storable(s string) string { return redact.Secrets(text.Composed(text.WithoutControls(s))) }

// write is a transcript.Sink.
func (c *chunker) write(kind transcript.Kind, piece string, last bool) {
	c.unfinished += piece
	switch {
	case !isSaid(kind):
		c.addToolText(kind, text.Ends(storable(c.unfinished), toolTextKept))
		c.unfinished = ""
	case last:
		c.pending.add(kind, c.overlap+storable(c.unfinished))
		c.unfinished, c.overlap = "", ""
	case len(c.unfinished) >= longestPassage:
		var head string
		head, c.unfinished = splitBetweenSecrets(c.unfinished)
		c.pending.add(kind, c.overlap+head)
		// The next part repeats the end of this one, so that no word is stored only in halves.
		c.overlap = strings.ToValidUTF8(head[max(0, len(head)-maxWord):], "")
	}
	if len(c.pending.said)+len(c.pending.tools) >= chunkSize {
		c.flush()
	}
}

func (c *chunker) addToolText(kind transcript.Kind, passage string) {
	if c.seen == nil {
		c.seen = map[string]bool{}
	}
	if !c.seen[passage] {
		c.seen[passage] = true
		c.pending.add(kind, passage)
	}
}

// splitBetweenSecrets returns most of a long text, ready to store, and the rest as it was.
// It looks for a place where the two parts lose just what the whole would.
func splitBetweenSecrets(s string) (head, rest string) {
	whole := storable(s)
	for at := len(s) - secretReach; at > len(s)/2; at -= secretReach + 1 {
		if head, rest = storable(s[:at]), s[at:]; head+storable(rest) == whole {
			return head, rest
		}
	}
	return whole, ""
}

func (c *chunker) flush() {
	if len(c.pending.said) > 0 {
		c.emit(c.pending)
	}
	c.pending = c.pending.emptied()
	clear(c.seen)
}
