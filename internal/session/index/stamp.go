package index

import (
	"errors"
	"hash/crc32"
	"io"
	"time"
)

var errNotRegular = errors.New("not a regular file")

// stamp changes whenever a file does. Changed, unlike Modified, cannot be set back.
type stamp struct {
	Size              int64
	Modified, Changed int64 // Unix nanoseconds
	Inode             uint64
}

// settled reports whether the file system's clock has ticked since the last change.
// Until then, a second change could leave the stamp as it is.
func (s stamp) settled(now time.Time) bool {
	tick := 50 * time.Millisecond
	if s.Changed%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	return now.Sub(time.Unix(0, s.Changed)).Abs() > tick
}

// summedFile keeps a checksum of a file's start as that is read, so that no byte is read twice for it.
// It covers every byte: a sample would miss a password that was edited out.
type summedFile struct {
	io.ReaderAt
	sum  uint32
	upTo int64
}

func (f *summedFile) ReadAt(p []byte, at int64) (int, error) {
	n, err := f.ReaderAt.ReadAt(p, at)
	if end := at + int64(n); at <= f.upTo && f.upTo < end {
		f.sum, f.upTo = crc32.Update(f.sum, crc32.IEEETable, p[f.upTo-at:n]), end
	}
	return n, err
}

// sumOf returns the checksum of the first size bytes, beyond which nothing may have been read.
func (f *summedFile) sumOf(size int64) (uint32, error) {
	buf := make([]byte, min(size-f.upTo, 128<<10))
	for f.upTo < size {
		if _, err := f.ReadAt(buf[:min(int64(len(buf)), size-f.upTo)], f.upTo); err != nil {
			return 0, err
		}
	}
	return f.sum, nil
}
