package awake

import (
	"errors"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	esContinuous     = 0x80000000
	esSystemRequired = 0x00000001
)

var kernel32 = windows.NewLazySystemDLL("kernel32.dll")

// thread has asked Windows to stay awake, which holds until that thread withdraws it or ends. Closing the channel ends it.
type thread chan struct{}

func acquire(time.Duration) (lock, error) {
	t, granted := make(thread), make(chan bool)
	go func() {
		runtime.LockOSThread()
		setState := kernel32.NewProc("SetThreadExecutionState")
		previous, _, _ := setState.Call(esContinuous | esSystemRequired)
		granted <- previous != 0
		<-t
		_, _, _ = setState.Call(esContinuous)
	}()
	if !<-granted {
		t.release()
		return nil, errors.New("SetThreadExecutionState failed")
	}
	return t, nil
}

func (t thread) release()   { close(t) }
func (thread) isHeld() bool { return true }

// onBattery is false where the system does not tell.
func onBattery() bool {
	// This is SYSTEM_POWER_STATUS, whose first byte is 0 without mains power.
	var status struct {
		mains byte
		_     [3]byte
		_     [2]uint32
	}
	ok, _, _ := kernel32.NewProc("GetSystemPowerStatus").Call(uintptr(unsafe.Pointer(&status)))
	return ok != 0 && status.mains == 0
}
