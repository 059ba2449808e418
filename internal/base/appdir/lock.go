package appdir

import (
	"context"
	"time"

	"github.com/gofrs/flock"
)

// Lock takes the lock file at path. Its holder may be suspended, so it gives up after the timeout,
// with an error that wraps context.DeadlineExceeded.
func Lock(path string, timeout time.Duration) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}
