package program

import (
	"errors"
	"regexp"
	"strings"
)

// batchSyntax has the characters that cmd.exe may act on when a batch file uses an argument.
const batchSyntax = `"%!^&|<>()`

// batchCommandLine is the command line on which cmd.exe runs a batch file. One that passes its arguments on with %*,
// as npm's do, has cmd.exe read each of them twice, so those with special characters are escaped twice.
func batchCommandLine(path string, args []string) (string, error) {
	special, beforeQuote := regexp.MustCompile(`[\][()%!^"<>&|;,= \t]`), regexp.MustCompile(`(\\*)("|$)`)
	escape := func(s string) string { return special.ReplaceAllString(s, "^$0") }
	words := []string{`"` + path + `"`}
	if strings.Contains(path, "%") {
		// Quotes do not keep cmd.exe from looking for a variable.
		words[0] = escape(path)
	}
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n") {
			return "", errors.New("an argument has a line break, which Windows cannot pass to " + path + "; put its text in a file, and give that")
		}
		// The program at the end takes backslashes literally unless a quote follows them.
		quoted := `"` + strings.ReplaceAll(beforeQuote.ReplaceAllString(arg, "$1$1$2"), `"`, `\"`) + `"`
		if strings.ContainsAny(arg, batchSyntax) {
			quoted = escape(escape(quoted))
		}
		words = append(words, quoted)
	}
	return `cmd.exe /d /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

// withoutBatchSyntax replaces those characters. No escaping is safe in a batch file that keeps its argument in a variable.
func withoutBatchSyntax(text string) string {
	return strings.NewReplacer(`"`, "'", "%", " percent", "!", ".", "^", "", "&", "+", "|", "/", "<", "[", ">", "]", "(", "[", ")", "]").Replace(text)
}
