package transcript

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/pi-valet/pi-valet/internal/base/files"
)

// keptPerEnd is about how many bytes of messages are kept from each end of a very long branch.
const keptPerEnd = 4 << 20

// File is a session file with its current branch.
type File struct {
	Outline
	// Conversation is the current branch. One with many megabytes of text lacks its middle.
	Conversation Conversation
}

// ReadFile reads a session file of either host. Like the hosts, it passes over damaged lines.
func ReadFile(path string) (*File, error) {
	src, size, err := open(path)
	if err != nil {
		return nil, err
	}
	defer src.Close()
	f, err := read(src, size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// ReadHeader reads only what the start of a file tells. The ID is empty if it is not a session's.
func ReadHeader(path string) (o Outline) {
	const headerSize = 8 << 10
	if src, size, err := open(path); err == nil {
		defer src.Close()
		_, _ = o.Read(src, min(size, headerSize), nil)
	}
	return o
}

func open(path string) (src *os.File, size int64, err error) {
	if src, err = files.Open(path); err != nil {
		return nil, 0, err
	}
	info, err := src.Stat()
	if err != nil {
		src.Close()
		return nil, 0, err
	}
	return src, info.Size(), nil
}

func read(src io.ReaderAt, size int64) (*File, error) {
	var f File
	_, err := f.Read(src, size, nil)
	if err == nil {
		f.Conversation, err = f.readBranch(src, size)
	}
	return &f, err
}

func (o *Outline) readBranch(src io.ReaderAt, size int64) (Conversation, error) {
	runs, err := o.findBranch(src, size, false)
	if err != nil {
		return nil, err
	}
	var (
		p                  parser
		head, tail         Conversation
		headSize, tailSize int
	)
	for _, run := range runs {
		for l := range p.lines(src, run) {
			switch {
			case l.Message == nil:
			case headSize < keptPerEnd:
				head, headSize = head.With(l.Entry), headSize+weight(*l.Message)
			default:
				tail, tailSize = tail.With(l.Entry), tailSize+weight(*l.Message)
				for tailSize > keptPerEnd && len(tail) > 1 {
					tailSize -= weight(tail[0])
					tail[0] = Message{}
					tail = tail[1:]
				}
			}
		}
		if p.err != nil {
			return nil, p.err
		}
	}
	return append(head, tail...), nil
}

// weight estimates the memory that a message takes.
func weight(m Message) int { return 256 + len(m.Text) + len(m.Error) + 32*len(m.Tools) }

// findBranch returns the parts of the file that make up the current branch, in order. It also sets LeafID.
// With pastDamage, an entry whose parent is lost follows what stands before it in the file.
//
// A file is a few runs in which each entry is the child of the one before. Remembering only where
// those start takes a second pass to find their parents, but no memory for each entry.
func (o *Outline) findBranch(src io.ReaderAt, size int64, pastDamage bool) ([]span, error) {
	type fork struct {
		at        int64
		parentEnd int64 // 0 for a root, or a parent that is lost
	}
	var (
		p       = parser{salvages: pastDamage}
		forks   = []fork{{}}
		parents []string
		ends    = map[string]int64{}
		// last is the file's last entry, and lastOnBranch the last one that its host moved to.
		last, lastOnBranch line
	)
	for l := range p.lines(src, span{0, size}) {
		if l.ID == "" || !isTreeEntry(l.Entry) {
			continue
		}
		if o.forksAt(l.Entry, last.ID) {
			forks, parents = append(forks, fork{at: l.from}), append(parents, l.ParentID)
			ends[l.ParentID] = 0
		}
		if last = l; !l.OffBranch {
			lastOnBranch = l
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	ends[last.ActiveLeafID] = 0
	next := 1
	for l := range p.lines(src, span{0, size}) {
		if next == len(forks) && !last.OffBranch {
			break
		}
		if next < len(forks) && l.from == forks[next].at {
			forks[next].parentEnd = ends[parents[next-1]]
			if pastDamage && parents[next-1] != "" {
				forks[next].parentEnd = cmp.Or(forks[next].parentEnd, l.from)
			}
			next++
		}
		if _, wanted := ends[l.ID]; wanted && l.ID != "" && isTreeEntry(l.Entry) {
			ends[l.ID] = l.to
		}
	}
	var runs []span
	end := size
	switch o.LeafID = lastOnBranch.ID; {
	case !last.OffBranch:
	case last.ActiveLeafID == "" || ends[last.ActiveLeafID] > 0:
		o.LeafID, end = last.ActiveLeafID, ends[last.ActiveLeafID]
	default:
		// The entry that it names is lost.
		end = lastOnBranch.to
	}
	for _, f := range slices.Backward(forks) {
		if f.at < end {
			runs, end = append(runs, span{f.at, end}), f.parentEnd
		}
	}
	slices.Reverse(runs)
	return runs, p.err
}
