package title

import (
	"strings"
	"time"
	"unicode"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
)

const longestName = 200 // graphemes

var (
	placeholder = text.Pattern(`\{(?:date|type|topic|progress)\}`)
	// A field is a placeholder with the brackets, label or sign that exist only for it.
	field = text.Pattern(`[\` + openers + `]*(?:\pL+[:：=] ?|[#@])?\{(?:date|type|topic|progress)\}[\` + closers + `]*`)
)

// Render returns the session name for t. created is the session's creation time.
func Render(c config.Naming, t Title, created time.Time) string {
	name := t.Topic
	if c.Style == config.Structured {
		values := map[string]string{"{type}": t.Type, "{topic}": t.Topic, "{progress}": t.Progress}
		if !created.IsZero() {
			values["{date}"] = created.In(c.Location()).Format("0102")
		}
		if filled := text.Line(fill(c.NameFormat, values)); filled != "" {
			name = filled
		}
	}
	return strings.TrimSpace(text.Cut(text.Line(name), longestName))
}

// WantsProgress reports whether names have a progress segment.
func WantsProgress(c config.Naming) bool {
	return c.Style == config.Structured && strings.Contains(c.NameFormat, "{progress}")
}

// fill removes empty fields from the format before any value goes in, so that
// a value is never mistaken for a separator or a placeholder.
func fill(format string, values map[string]string) string {
	for from := 0; ; {
		at := field().FindStringIndex(format[from:])
		if at == nil {
			break
		}
		start, end := from+at[0], from+at[1]
		if text.Line(values[placeholder().FindString(format[start:end])]) != "" {
			from = end
			continue
		}
		format, from = withoutField(format, start, end), 0
	}
	return placeholder().ReplaceAllStringFunc(format, func(name string) string { return values[name] })
}

const (
	openers = `[(（【「『《〈⟨〔«<"“'*` + "`"
	closers = `])）】」』》〉⟩〕»>"”'*` + "`"
)

// withoutField drops format[start:end] and one of the separators beside it.
func withoutField(format string, start, end int) string {
	// A bracket that is not closed within the field belongs to a larger group.
	inside := format[start:end]
	opened := []rune(inside[:len(inside)-len(strings.TrimLeft(inside, openers))])
	closed := []rune(inside[len(strings.TrimRight(inside, closers)):])
	pairs := min(len(opened), len(closed))
	groupOpens, groupCloses := string(opened[:len(opened)-pairs]), string(closed[pairs:])
	before, after := format[:start]+groupOpens, groupCloses+format[end:]

	left := strings.TrimRightFunc(before, isSeparator)
	right := strings.TrimLeftFunc(after, isSeparator)
	// The brackets and signs of the fields on either side are not separators.
	if all := field().FindAllStringIndex(before, -1); all != nil {
		if at := all[len(all)-1]; strings.ContainsAny(before[at[0]:at[1]], openers) {
			left = before[:max(len(left), at[1])]
		}
	}
	if at := field().FindStringIndex(after); at != nil && len(after)-at[0] > len(right) {
		right = after[at[0]:]
	}
	leftSeparator, rightSeparator := before[len(left):], after[:len(after)-len(right)]
	switch {
	case groupOpens != "" && rightSeparator != "":
		return before + right
	case groupCloses != "" && leftSeparator != "":
		return left + after
	case groupOpens != "" || groupCloses != "":
		return before + after
	case left == "" && strings.ContainsFunc(before, isPictograph):
		return before + right
	case left == "" || right == "":
		return left + right
	case leftSeparator == "":
		return left + after
	}
	return before + right
}

// isPictograph reports whether r is an emoji or a like symbol.
func isPictograph(r rune) bool { return unicode.Is(unicode.So, r) || r == '\uFE0F' }

func isSeparator(r rune) bool {
	return unicode.IsSpace(r) || isPictograph(r) || unicode.In(r, unicode.Sm, unicode.Pd, unicode.Pc, unicode.Po) && r != '"' && r != '\'' || strings.ContainsRune("丨»›", r)
}
