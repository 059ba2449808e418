package transcript

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/internal/session/opening"
)

const (
	// SlotSize is the length of OMP's title slot, without its line ending.
	SlotSize = 255
	// headerReach is how far into a file its header may start.
	headerReach = 64 << 10
)

// ErrNotSession means that a file does not start with a session header.
var ErrNotSession = errors.New("not a session file")

// Outline is what one pass over a session file learns. It is small, and can be stored and
// later brought up to date by reading only what was appended.
type Outline struct {
	ID, Cwd, Name string
	CreatedAt     time.Time
	// NamedAt is when the name was last written, and HostAuto means that OMP's slot marks it as automatic.
	NamedAt  time.Time
	HostAuto bool
	// Parent is the path or the id of the session that this one was forked from.
	Parent string
	// Linear marks a version 1 file, whose entries have no ids.
	Linear bool
	// OMP is true if the file holds something that only OMP writes.
	OMP bool
	// Titled is true if the file starts with OMP's title entry.
	Titled bool
	// HasSlot is true if that entry, which starts at SlotAt, has the width that lets it be overwritten.
	HasSlot bool
	SlotAt  int64
	// FirstMessage is the user's first request, on any branch. A skill is spelt as it was typed.
	FirstMessage string
	// Opening stands in for a name.
	Opening opening.Opening
	// LastRequest is the latest in the file. It is kept only for a fork, whose first is its parent's.
	LastRequest string
	// HasOwnRequest means that the file has a request which no fork has copied into it.
	HasOwnRequest bool
	// Subagent means that the file itself shows that an agent started the session.
	Subagent bool
	// LastRequestAt is the time of the user's latest request, on any branch.
	LastRequestAt time.Time
	// LeafID is the id of the entry that ends the current branch, which the next one must name as its parent.
	LeafID string
	// LastTurn is the end of the current branch, without text: its LastStep, and any blank reply after that.
	LastTurn Conversation
	// NewestStepID is the id of the last step in the file, on whatever branch.
	NewestStepID string
	// Customs are the custom entries of pi-valet and of the namers it replaces, on all branches, in file order.
	Customs []Entry
	// LastAt is where the last line that is not blank starts.
	LastAt int64
	// Next is where the first line starts that has not been read.
	Next int64
}

// Read brings the outline up to date with src, whose bytes before Next must not have changed.
// It passes the text that it meets, on any branch, to sink, unless that is nil.
//
// It reports whether the last turn is now one from before Next, to which the session went back.
// Customs that the caller dropped may then matter again.
func (o *Outline) Read(src io.ReaderAt, size int64, sink Sink) (wentBack bool, err error) {
	p := parser{salvages: sink != nil}
	last, step := new(o.LastTurn.last()), new(o.LastTurn.LastStep())
	for l := range p.lines(src, span{o.Next, size}) {
		if l.salvaged {
			// Its text can be found, but the outline is the session as its host loads it.
			p.writeText(l.Entry, sink)
			continue
		}
		if o.ID == "" {
			if err := o.readHead(l, &p); err != nil {
				return false, err
			}
		} else if l.valid && isTreeEntry(l.Entry) {
			if l.OffBranch {
				wentBack = wentBack || l.ActiveLeafID != o.LeafID
			} else if o.forksAt(l.Entry, o.LeafID) {
				wentBack = true
			}
			o.add(l.Entry, &p)
			if m := l.Message; m != nil && !l.OffBranch {
				if m.Role != Summary {
					last = m
				}
				if m.Role != Summary && !m.Blank {
					step, wentBack, o.NewestStepID = m, false, m.ID
				}
			}
			if sink != nil {
				p.writeText(l.Entry, sink)
			}
		}
		o.LastAt = l.from
		if l.valid {
			o.Next = min(l.to+1, size)
		}
	}
	switch {
	case p.err != nil:
		return false, p.err
	case o.ID == "":
		return false, ErrNotSession
	case wentBack:
		branch, err := o.readBranch(src, size)
		o.setLastTurn(branch.LastStep(), branch.last())
		return true, err
	}
	o.setLastTurn(*step, *last)
	return false, nil
}

// Torn reports whether the last line of src, which was just read, is anything but an entry that a
// host would load. Unlike reading, this checks every byte: what is appended will hang from that line.
func (o *Outline) Torn(src io.ReaderAt, size int64) bool {
	p := parser{scanner: scanner{strict: true}}
	for l := range p.lines(src, span{o.LastAt, size}) {
		return !l.valid || l.ID == "" && !o.Linear
	}
	return true
}

func (o *Outline) readHead(l line, p *parser) error {
	switch {
	case !l.valid && l.from < headerReach:
		// The hosts pass over lines that are not JSON, here as anywhere.
	case l.Type == "title" && !o.Titled:
		o.OMP, o.Titled, o.Name = true, true, l.Name
		width := l.len()
		if p.bytes(span{l.to - 1, l.to})[0] == '\r' {
			width--
		}
		o.HasSlot, o.SlotAt = width == SlotSize && l.from <= int64(len(byteOrderMark)), l.from
		if o.HasSlot {
			slot := gjson.ParseBytes(bytes.TrimPrefix(p.bytes(l.span), []byte(byteOrderMark)))
			o.NamedAt, o.HostAuto = slot.Get("updatedAt").Time(), slot.Get("source").Str == "auto"
		}
	case l.Type == "session" && l.ID != "":
		o.ID, o.Cwd, o.CreatedAt = l.ID, p.string(p.fields.cwd), l.Time
		o.Parent = p.string(p.fields.parent)
		o.Linear = p.fields.version < 2
		if !o.Titled && l.Name != "" {
			o.OMP, o.Name = true, l.Name
		}
	default:
		return ErrNotSession
	}
	return nil
}

func isTreeEntry(e Entry) bool { return e.Type != "session" && e.Type != "title" }

// forksAt reports whether e hangs somewhere else than under the entry before it.
func (o *Outline) forksAt(e Entry, previousID string) bool {
	return !o.Linear && e.ID != "" && e.ParentID != previousID
}

func (o *Outline) add(e Entry, p *parser) {
	if e.ID != "" && !e.OffBranch {
		o.LeafID = e.ID
	}
	o.noteOpening(e)
	switch e.Type {
	case "message":
		o.OMP = o.OMP || p.fields.message.attribution.len() > 0
	case "model_change":
		o.OMP = o.OMP || p.fields.hasModel // Pi writes provider and modelId.
	case "title_change", "credential_pin":
		o.OMP = true
	case "session_info":
		if !o.OMP {
			o.Name, o.NamedAt = e.Name, e.Time
		}
	case "custom":
		if t := e.CustomType; strings.HasPrefix(t, OwnEntryPrefix) || slices.Contains(AdoptedEntryTypes, t) {
			o.Customs = append(o.Customs, e)
		}
	}
	if m := e.Message; m != nil && m.Role == User && !m.Injected {
		o.LastRequestAt = m.Time
		if o.FirstMessage == "" {
			o.FirstMessage = strings.TrimSpace(m.Typed())
		}
		o.Opening.Add(m.Typed())
		if o.Parent != "" {
			o.LastRequest = m.Typed()
		}
	}
}

func (o *Outline) setLastTurn(step, last Message) {
	step.Text = ""
	o.LastTurn = Conversation{step}
	if last.Blank {
		o.LastTurn = append(o.LastTurn, last)
	}
}
