package cli

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

const (
	columnGap    = "  "
	projectWidth = 14
)

// columns holds the width of each column of a table. One of no width is left out.
type columns []int

// widen makes room for a row's cells, which may be styled.
func (c columns) widen(cells []string) {
	for i, cell := range cells {
		c[i] = max(c[i], ansi.StringWidth(cell))
	}
}

// line cuts or pads each cell to its column, and puts a gap after it.
func (c columns) line(cells []string) string {
	var line strings.Builder
	for i, width := range c {
		if width > 0 {
			line.WriteString(text.Fit(cells[i], width) + columnGap)
		}
	}
	return line.String()
}

// width is that of each line.
func (c columns) width() int { return len(c.line(make([]string, len(c)))) }
