// Package awake keeps the machine from idle sleep, with the system's own means and on mains power only.
package awake

import (
	"errors"
	"time"
)

// powerInterval is how often a Keeper looks whether the power cable was pulled, or put back.
const powerInterval = 30 * time.Second

// How long the system gets to refuse. A Keeper holds up its owner meanwhile, and notices a later refusal anyway.
const (
	keeperPatience = time.Second
	checkPatience  = 5 * time.Second
)

// ErrOnBattery means that the machine could be kept awake, but is not on mains power.
var ErrOnBattery = errors.New("it runs on its battery")

// lock is the system's promise not to sleep. It ends with this process, however that ends.
type lock interface {
	release()
	isHeld() bool
}

// Keeper keeps the machine awake for as long as its owner wants. The zero value is ready.
type Keeper struct {
	lock     lock
	lookedAt time.Time
	// refused keeps a system that has said no from being asked again and again.
	refused bool
}

// Want is to be called at least every minute for as long as the machine is wanted awake.
func (k *Keeper) Want(awake bool) {
	if !awake {
		k.release()
		*k = Keeper{}
		return
	}
	if k.refused || time.Since(k.lookedAt) < powerInterval {
		return
	}
	k.lookedAt = time.Now()
	if onBattery() {
		k.release()
	} else if k.lock == nil {
		k.lock, _ = acquire(keeperPatience)
		k.refused = k.lock == nil
	} else {
		// A lock that has gone by itself was refused late, or was ended by the user.
		k.refused = !k.lock.isHeld()
	}
}

// IsOn reports whether the machine is being kept awake.
func (k *Keeper) IsOn() bool { return k.lock != nil && k.lock.isHeld() }

func (k *Keeper) release() {
	if k.lock != nil {
		k.lock.release()
		k.lock = nil
	}
}

// Check says why the machine could not be kept awake now, if that is so.
func Check() error {
	lock, err := acquire(checkPatience)
	if err != nil {
		return err
	}
	if lock.release(); onBattery() {
		return ErrOnBattery
	}
	return nil
}
