package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/disk"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery/runner"
)

// hostName is the host and its version, for a message.
func (e *engine) hostName() string {
	name := host.Kind(e.hello.Host).Descriptor().Name
	return strings.TrimSpace(name + " " + text.Cut(text.Line(e.hello.HostVersion), 30))
}

func updateAdvice() string {
	return "Update pi-valet; `" + runner.Command("doctor") + "` shows what works."
}

// fault tells of an exception in the extension, once for each place. The log has every one.
func (e *engine) fault(f protocol.Fault) {
	if key := "fault " + f.Where; !f.Harmless && !e.warned[key] {
		e.warned[key] = true
		advice := updateAdvice()
		if e.session != nil {
			// A new session has no file yet.
			if err := disk.CheckAppend(e.session.opened.File); err != nil && !errors.Is(err, fs.ErrNotExist) {
				advice = "The session's file cannot be written to; mend that."
			}
		}
		e.send(protocol.Warning(fmt.Sprintf("pi-valet met an error in %s, so part of it may not work (%s). %s", e.hostName(), f, advice)))
	}
}

// warnOfMissing gives one warning for all that the host lacks.
func (e *engine) warnOfMissing(missing []protocol.Missing) {
	var calls, losses []string
	for _, m := range missing {
		if !slices.Contains(calls, m.Call) {
			calls = append(calls, m.Call)
		}
		if loss := m.Ability.Loss(); !slices.Contains(losses, loss) {
			losses = append(losses, loss)
		}
	}
	if len(missing) > 0 {
		e.warnOnce(fmt.Sprintf("%s lacks %s, so %s. %s", e.hostName(), strings.Join(calls, ", "), strings.Join(losses, ", and "), updateAdvice()))
	}
}
