package redact

import (
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

// passwordSigns are the signs that people add when a password must have one.
const passwordSigns = "!@#$%^&*"

// ordinaryUseOfSign matches a variable, a pointer, a mention, a ticket, a version, an escape, an exclamation
// or arithmetic.
var ordinaryUseOfSign = text.Pattern(`^[a-z]\w*[*%]\d{1,2}$|^\d+\*[a-z]\w*$|^[a-z]+&[a-z]\w+$`, `^[!@#$%^&*]+[\w-]+[!*]*$|#L?\d+(?:-L?\d+)?$|@[v^]?\d{1,2}$|%[0-9A-F]{2}|\$\d+$|\*$|^(?:\D*\d){1,2}\D*!$`)

// afterFlag matches the short flags with which many commands take a password, or an account and its password.
var afterFlag = text.Pattern(`^ -(?:[pPw] ?|[auU] [\w.@-]+[:%])["']?([^\s"']{8,64})`)

// flaggedPasswords finds the values of those flags that have capital and small letters and a digit, whatever the command.
func flaggedPasswords(s string) (found []span) {
	for at := 0; ; at++ {
		next := strings.Index(s[at:], " -")
		if next < 0 {
			return found
		}
		at += next
		if match := afterFlag().FindStringSubmatchIndex(s[at:min(len(s), at+nearby)]); match != nil {
			if secret := lastGroup(match, at); isMixed(secret.of(s)) && looksChosen(secret.of(s)) {
				found = append(found, secret)
			}
		}
	}
}

func isMixed(word string) bool {
	return hasDigit(word) && word != strings.ToLower(word) && word != strings.ToUpper(word)
}

// barePasswords finds the words that have what password rules ask for: eight characters or more, with capital and
// small letters, a digit and a sign. Code and prose seldom have all of that in one word, so no label is needed.
func barePasswords(s string) (found []span) {
	inWord := func(c byte) bool {
		return isAlnum(c) || c == '_' || c == '-' || strings.IndexByte(passwordSigns, c) >= 0
	}
	for done := 0; ; {
		sign := strings.IndexAny(s[done:], passwordSigns)
		if sign < 0 {
			return found
		}
		word := span{done + sign, done + sign}
		for word.start > done && inWord(s[word.start-1]) {
			word.start--
		}
		for word.end < len(s) && inWord(s[word.end]) {
			word.end++
		}
		done = word.end
		if s[word.start] == '-' && word.len() > 2 {
			word.start += 2 // a flag's letter
		}
		// An address, a query or a call goes on after the word.
		goesOn := done+1 < len(s) && s[done+1] > ' ' && strings.IndexByte(".=/:([", s[done]) >= 0
		w := word.of(s)
		if len(w) >= 8 && len(w) <= 64 && !goesOn && isMixed(w) && !ordinaryUseOfSign().MatchString(w) {
			found = append(found, word)
		}
	}
}
