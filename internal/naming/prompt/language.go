package prompt

import (
	"slices"
	"strings"

	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/naming/local"
	"github.com/pi-valet/pi-valet/internal/naming/title"
)

func languageName(tag string) string {
	switch known, name := title.LookUp(tag); {
	case name == "":
		return "the language with the tag " + tag
	case known.Tag == "zh" && tag != "zh":
		return string(formOfTag(tag)) + " Chinese (" + tag + ")"
	case known.Tag != tag:
		return name + " (" + tag + ")"
	default:
		return name
	}
}

func (j Job) describeExpectedLanguage() string {
	switch l := j.language; {
	case l.Tag == "":
		return "the user's language, in the " + string(l.Script) + " script"
	case l.Tag == "zh" && j.chineseForm() != "":
		return string(j.chineseForm()) + " Chinese"
	}
	return languageName(j.language.Tag)
}

// userProse is the user's own words in the first and the latest requests.
func userProse(c config.Naming, requests []string) string {
	var sample []string
	for _, request := range append(last(requests[1:], 5), requests[0]) {
		sample = append(sample, local.Prose(c, request)...)
	}
	return strings.Join(sample, "\n")
}

var namesALanguage = text.Pattern(`(?i)\b(?:english|chinese|japanese|korean|german|spanish|french|portuguese|italian|russian|ukrainian|language)\b|[中英日韩德法俄][文语]|語|[繁简簡][体體]|deutsch|español|français|русск|україн`)

// expectedLanguage is the one that a reply must be in. Where the user may want either of two, it is unknown.
func expectedLanguage(in Input, written title.Language) title.Language {
	if tag := title.ForcedTag(in.Config); tag != "" {
		forced, _ := title.LookUp(tag)
		return forced
	}
	hint := title.Excerpt(in.Config, in.Hint, 500)
	if namesALanguage().MatchString(hint) || !slices.Contains([]title.Script{"", written.Script}, title.Detect(hint).Script) {
		return title.Language{}
	}
	return written
}

type fit int

const (
	fits fit = iota
	// unsure means that the script is right, but the few words look like another language. It costs one retry.
	unsure
	wrongLanguage
)

// languageFit allows a title the foreign words that it quotes from the session.
func (j Job) languageFit(t title.Title) fit {
	l := j.language
	if l.Script == "" {
		return fits
	}
	own := func(r title.Run) bool { return r.Script == l.Script || l.Script == title.Kana && r.Script == title.Han }
	for _, r := range title.RunsOf(t.Topic + " " + t.Progress) {
		if !own(r) && r.Script != title.Latin && title.Length(r.Text) > 1 && !strings.Contains(j.material, r.Text) {
			return wrongLanguage
		}
	}
	runs := title.RunsOf(t.Topic)
	quoted := func(r title.Run) bool {
		return r.Script == title.Latin && !title.IsEnglishGrammar(r.Text) && strings.Contains(strings.ToLower(j.material), strings.ToLower(r.Text))
	}
	if !slices.ContainsFunc(runs, own) {
		// A topic of borrowed terms, such as "Redis cluster", is at home in any language.
		if slices.ContainsFunc(runs, func(r title.Run) bool { return !quoted(r) || !title.WrittenIn(j.material, l.Script) }) {
			return wrongLanguage
		}
		return fits
	}
	switch l.Script {
	case title.Latin:
		return j.latinFit(t.Topic, runs, quoted)
	case title.Cyrillic:
		if got := title.Detect(t.Type + " " + t.Topic + " " + t.Progress).Tag; got != "" && got != l.Tag && (l.Tag == "uk" || l.Tag == "ru") {
			return wrongLanguage
		}
	case title.Kana:
		const notJapanese = "复录问题优测试设计发页错误实现们这为对应务库创删查" // simplified forms, among the commonest in titles
		if strings.ContainsFunc(t.Topic, func(r rune) bool { return strings.ContainsRune(notJapanese, r) && !strings.ContainsRune(j.material, r) }) {
			return wrongLanguage
		}
	case title.Han:
		if want, got := j.chineseForm(), formOfText(t.Topic+t.Progress); want != "" && got != "" && got != want {
			return wrongLanguage
		}
	default:
	}
	return fits
}

func (j Job) latinFit(topic string, runs []title.Run, quoted func(title.Run) bool) fit {
	if !slices.Contains([]title.Script{"", title.Latin}, title.Detect(topic).Script) {
		return wrongLanguage
	}
	counts := title.WordCounts(runs)
	if j.language.Tag == "" || counts[j.language.Tag] > 0 {
		return fits
	}
	for tag, count := range counts {
		if count >= 2 || tag == "en" {
			return unsure
		}
	}
	// A title that was to be translated, and is mostly the user's own words, has not been.
	untranslated := slices.DeleteFunc(slices.Clone(runs), func(r title.Run) bool { return !quoted(r) })
	if j.written.Script == title.Latin && j.written.Tag != "" && j.written.Tag != j.language.Tag && len(untranslated)*2 > len(runs) {
		return unsure
	}
	return fits
}

// A form is one of the two ways to write Chinese. It is empty where either will do.
type form string

const (
	simplified  form = "Simplified"
	traditional form = "Traditional"
)

func (j Job) chineseForm() form {
	if tag := title.ForcedTag(j.config); tag != "" && tag != "zh" {
		return formOfTag(tag)
	}
	return j.writtenForm
}

func formOfTag(tag string) form {
	parts := strings.Split(strings.ToLower(tag), "-")
	if !slices.Contains(parts, "hans") && slices.ContainsFunc(parts, title.OneOf("hant tw hk mo")) {
		return traditional
	}
	return simplified
}

// formOfText goes by the characters that only one of the two national standards has: GB 2312 and the core of Big5.
func formOfText(s string) form {
	gbk, big5 := simplifiedchinese.GBK.NewEncoder(), traditionalchinese.Big5.NewEncoder()
	var onlyGB, onlyBig5 int
	for _, r := range s {
		if !title.IsHan(r) {
			continue
		}
		gb, _ := gbk.String(string(r))
		big, _ := big5.String(string(r))
		inGB := len(gb) == 2 && gb[0] >= 0xB0 && gb[0] <= 0xF7 && gb[1] >= 0xA1
		inBig5 := big >= "\xA4\x40" && big <= "\xC6\x7E" || big >= "\xC9\x40" && big <= "\xF9\xD5"
		if inGB && !inBig5 {
			onlyGB++
		} else if inBig5 && !inGB {
			onlyBig5++
		}
	}
	switch {
	case onlyGB > 2*onlyBig5:
		return simplified
	case onlyBig5 > 2*onlyGB:
		return traditional
	}
	return ""
}
