package local

import (
	"slices"
	"strings"
	"unicode"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/naming/title"
)

// afterthought matches where a sentence goes on to a reason, a detail or a second request.
var afterthought = text.Pattern(`(?i)[,:;] | [-–—]+ |[，：；]| (?:but|because|so that|and then) `)

// trim brings words within a style's limits. Each step is taken only if the one before did not do, and loses more.
func trim(s string, style config.Style) string {
	fits := func(s string) bool { return len(title.Exceeded(style, title.Title{Topic: s})) == 0 }
	s = strings.Join(slices.DeleteFunc(strings.Fields(strings.ReplaceAll(s, " please,", ",")), title.IsFiller), " ")
	// Of "after the upgrade, the build fails", the second clause matters more.
	if first, main, found := strings.Cut(s, ", "); found && dependent().MatchString(first) && len(title.Terms(main)) >= 3 && !fits(s) && !refersBack().MatchString(main) {
		s = capitalized(main)
	}
	for _, at := range slices.Backward(afterthought().FindAllStringIndex(s, -1)) {
		saysNothing := len(title.Terms(s[at[1]:])) == 0
		if saysNothing || !fits(s) && len(title.Terms(s[:at[0]])) >= 3 {
			s = s[:at[0]]
		}
	}
	words := strings.Fields(s)
	if !fits(s) {
		// A headline reads well without its articles.
		words = slices.DeleteFunc(words, func(w string) bool { return title.IsArticle(w) && w != "A" })
		if len(words) > 0 && !strings.HasPrefix(s, words[0]) {
			words[0] = capitalized(words[0])
		}
	}
	if !fits(strings.Join(words, " ")) {
		words = title.WithoutDangling(cut(words, fits))
	}
	return balanced(strings.TrimRight(strings.Join(words, " "), " ,:;，：；、"))
}

// cut keeps the words that fit. If only a word or two of the last phrase would be left, that phrase goes whole.
func cut(words []string, fits func(string) bool) []string {
	n := 0
	for n < len(words) && fits(strings.Join(words[:n+1], " ")) {
		n++
	}
	if next := words[n]; n == 0 || strings.ContainsFunc(next, title.IsUnspaced) {
		for keep := min(title.Length(next), 120); keep > 0; keep-- {
			if kept := append(words[:n:n], text.Cut(next, keep)); fits(strings.Join(kept, " ")) {
				return kept
			}
		}
	}
	for end := n; end >= max(n-2, 6); end-- {
		if title.IsConnective(words[end]) || strings.HasSuffix(words[end-1], ",") {
			return words[:end]
		}
	}
	return words[:n]
}

var (
	plainWord = text.Pattern(`^\p{Ll}+(?:['’]\p{Ll}+)?,?$`)
	isCommand = title.OneOf("npm npx pnpm yarn pip git curl kubectl grep sed awk ssh gcc tsc pytest cargo nginx systemd eslint webpack ffmpeg tmux zsh rsync jq")
)

// capitalized leaves alone whatever may be spelled as code or a command.
func capitalized(s string) string {
	first, _, _ := strings.Cut(s, " ")
	if !plainWord().MatchString(first) || isCommand(first) {
		return s
	}
	runes := []rune(s)
	return string(unicode.ToUpper(runes[0])) + string(runes[1:])
}

// balanced drops a quotation mark or bracket whose partner was cut off.
func balanced(s string) string {
	if strings.Count(s, `"`)%2 == 1 {
		s = strings.ReplaceAll(s, `"`, "")
	}
	for _, pair := range []string{"()", "（）", "“”", "「」", "[]"} {
		opener, closer := string([]rune(pair)[0]), string([]rune(pair)[1])
		if strings.Count(s, opener) != strings.Count(s, closer) {
			s = strings.NewReplacer(opener, "", closer, "").Replace(s)
		}
	}
	return text.Line(s)
}
