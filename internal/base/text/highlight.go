package text

import "strings"

// Range is a part of a text, in bytes.
type Range struct{ Start, End int }

// Highlight passes some parts of s through mark. They are ordered by their start, and those that touch become one.
func Highlight(s string, parts []Range, mark func(string) string) string {
	var out strings.Builder
	done := 0
	for len(parts) > 0 {
		start, end := parts[0].Start, parts[0].End
		for ; len(parts) > 0 && parts[0].Start <= end; parts = parts[1:] {
			end = max(end, parts[0].End)
		}
		out.WriteString(s[done:start] + mark(s[start:end]))
		done = end
	}
	return out.String() + s[done:]
}
