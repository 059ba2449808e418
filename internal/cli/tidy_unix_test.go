//go:build unix

package cli

import (
	"os"
	"testing"

	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

func TestDeletedWordsLeaveTheCacheWhileThePickerIsOpen(t *testing.T) {
	homeWithADeletion(t)
	Must(t, os.Mkdir("shop", 0o700))
	term := startInTerminal(t, nil)
	term.press("filler")
	term.shows(`^> filler +all 1/1`)
	awaitTidyCache(t)
	term.press(keyCtrlU + "walrus")
	term.shows(`No session has any`)
}
