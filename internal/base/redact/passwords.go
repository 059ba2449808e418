package redact

import (
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

// passwordSigns are the signs that people add when a password must have one.
const passwordSigns = "!@#$%^&*"

var (
	inPassword = setOf(alphanumeric + "_-" + passwordSigns)
	// ordinaryUseOfSign matches a variable, a pointer, a mention, a ticket, a method, a version, an escape, an exclamation
	// or arithmetic.
	ordinaryUseOfSign = text.Pattern(`^[a-z]\w*[*%]\d{1,2}$|^\d+\*\w+$|0x[0-9A-Fa-f]+$|^\d+x\d+@|^\w\^|#[a-z]+[A-Z][a-z]+\w*$|^[a-z]+&[a-z]\w+$`,
		`^[!@#$%^&*]+[\w-]+[!*]*$|(?:#L|(?i:issue|bug|ticket|pr|mr|build|run|job|case)#)\d+(?:-L?\d+)?$|@[v^]?\d{1,2}$|%[0-9A-F]{2}|\$\d+$|\*$|^(?:\D*\d){1,2}\D*!$`)
	// passwordFlag ends where many commands take a password, or the password of an account.
	passwordFlag = text.Pattern(`\s(?:-[pPwW] ?|/p:|(?:-[auU]|--user)[ =]?["']?[\w.@\\-]+[:%,])["']?$`)
	// takesNoPassword matches the everyday commands to which those flags mean something else.
	takesNoPassword = text.Pattern(`\b(?:e?grep|rg|mkdir|cp|git|cargo|tsc|npm|pnpm|dotnet|diff)\s[^|;&]*$`)
	inAddress       = text.Pattern(`\w\.(?:\w+/(?:\S*/)?)?$`)
	// digitForLetter matches a digit that stands for a letter, as in Secr3t. Names in code have theirs at the end of a word.
	digitForLetter = text.Pattern(`[A-Za-z][013457][a-z]{2}|[a-z]{3}[013457][a-eg-ik-t]`)
	aboutAccount   = text.Pattern(`(?i)pass(?:w|phr)|log ?in|sign ?in|user|account|cred|admin|\broot\b|\bs?ftp|\bssh|wi-?fi| -\w ["']?$`)
)

// barePasswords finds the words that have what password rules ask for: eight characters or more, with capital and
// small letters and a digit. One also needs a sign, a password's flag, or a digit for a letter on a line about an account.
func barePasswords(s string) (found []span) {
	const shortest, longest = 8, 64
	for at := 0; at < len(s); at++ {
		if !isDigit(s[at]) {
			continue
		}
		word := inPassword.around(s, at)
		if at = word.end; word.len() < shortest || word.len() > longest {
			continue
		}
		if s[word.start] == '-' {
			word.start += 2 // a flag's letter
		}
		w := word.of(s)
		if len(w) < shortest || !isMixed(w) {
			continue
		}
		before := s[max(0, word.start-nearby):word.start]
		before = before[strings.LastIndexByte(before, '\n')+1:]
		// An address, a query or a call goes on after the word, or has begun before it.
		goesOn := at+1 < len(s) && s[at+1] > ' ' && strings.IndexByte(".=/:([", s[at]) >= 0
		if !goesOn && isPassword(w, before) && !inAddress().MatchString(before) {
			found = append(found, word)
		}
	}
	return found
}

func isPassword(word, before string) bool {
	switch {
	case strings.ContainsAny(word, passwordSigns) && !ordinaryUseOfSign().MatchString(word):
		return true
	case strings.ContainsAny(before, "-/") && passwordFlag().MatchString(before):
		return looksChosen(word) && !takesNoPassword().MatchString(before)
	}
	isName := strings.HasSuffix(before, "/") || strings.ContainsAny(word, "_-") || len(word) >= shortestRun
	return !isName && digitForLetter().MatchString(word) && aboutAccount().MatchString(before)
}

func isMixed(word string) bool {
	return hasDigit(word) && strings.ContainsAny(word, smallLetters) && word != strings.ToLower(word)
}
