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

const (
	samples    = 16
	sampleSize = 4 << 10
)

// fingerprint tells a file that grew from one that was rewritten, without reading it all.
// It covers both ends of the first size bytes, and even steps between them.
func fingerprint(src io.ReaderAt, size int64) (uint32, error) {
	var sum uint32
	buf := make([]byte, min(size, sampleSize))
	for i := range int64(samples) {
		if _, err := src.ReadAt(buf, (size-int64(len(buf)))*i/(samples-1)); err != nil {
			return 0, err
		}
		sum = crc32.Update(sum, crc32.IEEETable, buf)
	}
	return sum, nil
}
