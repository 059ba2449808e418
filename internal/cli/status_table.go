package cli

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/recovery"
	"github.com/pi-valet/pi-valet/internal/recovery/runner"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
)

const (
	detailIndent = "      "
	// shownFiles is how many changed files a row names. The JSON has them all.
	shownFiles = 8
)

// statusTable aligns its columns across the three parts. The name has the room, and what does not fit beside it goes below.
func statusTable(streams *streams, o waitlist.Overview, shortIDs map[string]string) (lines []string) {
	for i, row := range o.WillResume {
		if row.Queued() > 0 {
			o.WillResume[i].Text += fmt.Sprintf(", %d queued", row.Queued())
		}
	}
	const projectColumn, nameColumn, indent = 2, 3, "  "
	all, widths, width := slices.Concat(o.WillResume, o.NeedsYou, o.Ended), make(columns, 4), math.MaxInt32
	cells := func(row waitlist.Row) []string {
		return []string{text.Line(shortIDs[row.ID]), string(row.Host), row.Project(), row.Title()}
	}
	for _, row := range all {
		widths.widen(cells(row))
	}
	widths[projectColumn] = min(widths[projectColumn], projectWidth)
	if streams.outTTY {
		width = widthOf(streams.out)
		widths[nameColumn] = min(widths[nameColumn], max(12, width-len(indent)-widths[:nameColumn].width()))
	}
	part := func(heading string, rows []waitlist.Row, isBrief bool) {
		if len(rows) == 0 {
			return
		}
		lines = append(lines, "", streams.styled(ansi.Style{}.Bold(), heading))
		textFits := isBrief && !slices.ContainsFunc(rows, func(row waitlist.Row) bool { return len(indent)+widths.width()+ansi.StringWidth(row.Text) > width })
		for _, row := range rows {
			if line := indent + widths.line(cells(row)); textFits {
				lines = append(lines, line+text.Line(row.Text))
			} else {
				lines = append(lines, strings.TrimRight(line, " "), indented(text.Line(row.Text), detailIndent, width))
			}
			lines = append(lines, detailsOf(row, width)...)
		}
	}
	if len(o.WillResume)+len(o.NeedsYou) == 0 {
		lines = append(lines, "", streams.styled(ansi.Style{}.Bold(), "No session is waiting."))
	}
	part("Will resume", o.WillResume, true)
	part("Needs you", o.NeedsYou, false)
	part("Ended in the last day", o.Ended, true)
	return append(lines[1:], logLines(all, shortIDs, width)...)
}

func detailsOf(row waitlist.Row, width int) (lines []string) {
	add := func(label, value string) {
		if value != "" {
			lines = append(lines, indented(label+text.Line(value), detailIndent, width))
		}
	}
	work := row.Work()
	if more := len(work.Files) - shownFiles; more > 0 {
		work.Files = append(work.Files[:shownFiles], fmt.Sprintf("and %d more", more))
	}
	if e := row.Listed; e.Parent != "" && e.Ended.NeedsUser() && e.Note != row.Text {
		add("", e.Note)
	}
	add("Keeps the reserve: ", row.Listed.Reserve)
	add("Ran on the fallback ", row.Listed.Fallback)
	add("Reply: ", work.Reply)
	add("Changed: ", strings.Join(work.Files, ", "))
	if unrun := row.Unrun(); len(unrun) > 0 && (!row.Listed.IsActive() || row.Listed.Stage == recovery.Held) {
		add("", fmt.Sprintf("%d queued, and not run:", len(unrun)))
		for _, prompt := range unrun {
			lines = append(lines, ansi.Truncate(detailIndent+"- "+prompt, width, "…"))
		}
	}
	if len(row.Command) > 0 {
		lines = append(lines, detailIndent+runner.Command(row.Command...))
	}
	return lines
}

// logLines names each background waiter's log once, with its sessions.
func logLines(rows []waitlist.Row, shortIDs map[string]string, width int) (lines []string) {
	sessions := map[string][]string{}
	for _, row := range rows {
		if id := text.Line(shortIDs[row.ID]); row.Listed.Log != "" && !slices.Contains(sessions[row.Listed.Log], id) {
			sessions[row.Listed.Log] = append(sessions[row.Listed.Log], id)
		}
	}
	for _, log := range slices.Sorted(maps.Keys(sessions)) {
		lines = append(lines, "", indented("Log of "+strings.Join(sessions[log], ", ")+":", "", width), "  "+text.Line(tilde(log)))
	}
	return lines
}
