// Package disk tells whether a file can be added to, without writing to it.
package disk

import "errors"

// leastRoom is about one step of a turn.
const leastRoom = 32 << 10

var errFull = errors.New("the disk is full")
