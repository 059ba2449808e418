// Package awake keeps the machine from idle sleep, with the system's own means and on mains power only.
package awake

import (
	"errors"
	"time"
)

// powerInterval is how often a Keeper looks whether the power cable was pulled, or put back.
const powerInterval = 30 * time.Second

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
	} else if !k.IsOn() {
		k.release()
		lock, err := acquire()
		k.lock, k.refused = lock, err != nil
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
	lock, err := acquire()
	if err != nil {
		return err
	}
	if lock.release(); onBattery() {
		return ErrOnBattery
	}
	return nil
}
