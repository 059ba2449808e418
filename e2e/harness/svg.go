package harness

import (
	"fmt"
	"html"
	"image/color"
	"strings"
)

// SVG draws the screen, without its blank first and last lines.
func (t *Terminal) SVG() string {
	const cellWidth, cellHeight, margin = 9, 20, 16
	lines := strings.Split(strings.TrimRight(t.Screen(), " \n"), "\n")
	top := len(lines) - len(strings.Split(strings.TrimSpace(t.Screen()), "\n"))
	t.mu.Lock()
	defer t.mu.Unlock()

	var backgrounds, texts strings.Builder
	for y := top; y < len(lines); y++ {
		for x := 0; x < t.screen.Width(); {
			// Each character gets its own position, so that the viewer's font cannot shift the columns.
			first, from, run, positions := t.screen.CellAt(x, y), x, "", []string{}
			for ; x < t.screen.Width() && t.screen.CellAt(x, y).Style.Equal(&first.Style); x += max(1, t.screen.CellAt(x, y).Width) {
				if content := strings.TrimSpace(t.screen.CellAt(x, y).Content); content != "" {
					run += content
					positions = append(positions, fmt.Sprint(margin+x*cellWidth))
				}
			}
			rowTop := margin + (y-top)*cellHeight
			if first.Style.Bg != nil {
				fmt.Fprintf(&backgrounds, "<rect x='%d' y='%d' width='%d' height='%d' fill='%s'/>\n",
					margin+from*cellWidth, rowTop, (x-from)*cellWidth, cellHeight, hexColor(first.Style.Bg))
			}
			if run != "" {
				fmt.Fprintf(&texts, "<text y='%d' fill='%s' x='%s'>%s</text>\n",
					rowTop+cellHeight*3/4, hexColor(first.Style.Fg), strings.Join(positions, " "), html.EscapeString(run))
			}
		}
	}
	return fmt.Sprintf("<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' font-family='monospace' font-size='15'>\n"+
		"<rect width='100%%' height='100%%' rx='8' fill='#18181e'/>\n<g shape-rendering='crispEdges'>\n%s</g>\n%s</svg>\n",
		2*margin+t.screen.Width()*cellWidth, 2*margin+(len(lines)-top)*cellHeight, &backgrounds, &texts)
}

func hexColor(c color.Color) string {
	if c == nil {
		return "#dddddd"
	}
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}
