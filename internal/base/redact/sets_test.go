package redact

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Both sets are model-written, and every secret in them is made up. In secrets.txt each stands between ⟦ and ⟧,
// and a ¦ inside it keeps secret scanners from taking it for a real one. In both, ¶ is a line break.
var (
	withoutBrackets = strings.NewReplacer("⟦", "", "⟧", "", "¦", "", "¶", "\n")
	bracketed       = regexp.MustCompile(`⟦(.*?)⟧`)
)

func linesOf(t *testing.T, name string) []string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(strings.ReplaceAll(string(data), "\r", "")), "\n")
}

// A line that starts with ? is one that the rules are known to get wrong. It counts, but fails no test.
func score(t *testing.T, name string, isRight func(line, got string) bool) {
	lines, wrong := linesOf(t, name), 0
	for _, line := range lines {
		line, isKnown := strings.CutPrefix(line, "? ")
		got := Secrets(withoutBrackets.Replace(line))
		right := isRight(line, got)
		if !right {
			wrong++
		}
		if right == isKnown {
			t.Errorf("%q became %q; listed as known to be wrong: %v", line, got, isKnown)
		}
	}
	t.Logf("%s: %d of %d lines come out wrong", name, wrong, len(lines))
}

func TestSetOfOrdinaryText(t *testing.T) {
	longHash := regexp.MustCompile(`([0-9a-zA-F]{12})(?:[0-9a-zA-F]+|…)`)
	score(t, "ordinary.txt", func(line, got string) bool {
		return longHash.ReplaceAllString(got, "$1") == longHash.ReplaceAllString(withoutBrackets.Replace(line), "$1")
	})
}

// Nothing of a secret may stay but a part of under six characters, or the start of one that looks like a hash.
func TestSetOfSecrets(t *testing.T) {
	score(t, "secrets.txt", func(line, got string) bool {
		secret := withoutBrackets.Replace(bracketed.FindString(line))
		if isHash(secret) {
			secret = strings.TrimPrefix(secret, "0x")[hashKept:]
		}
		around, size := withoutBrackets.Replace(bracketed.ReplaceAllString(line, Mark)), min(6, len(secret))
		for at := range len(secret) - size + 1 {
			if part := secret[at : at+size]; strings.Count(got, part) > strings.Count(around, part) {
				return false
			}
		}
		return true
	})
}
