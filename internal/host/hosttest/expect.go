package hosttest

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
)

// Expect checks that the text of got matches each pattern, in order. One that begins with "!" must match nowhere.
func Expect(t testing.TB, got any, patterns ...string) {
	t.Helper()
	whole := fmt.Sprint(got)
	if lines, ok := got.([]string); ok {
		whole = strings.Join(lines, "\n")
	}
	rest := whole
	for _, pattern := range patterns {
		if unwanted, ok := strings.CutPrefix(pattern, "!"); ok {
			if regexp.MustCompile(unwanted).MatchString(whole) {
				t.Fatalf("want no %q in:\n%s", unwanted, whole)
			}
		} else if at := regexp.MustCompile(pattern).FindStringIndex(rest); at != nil {
			rest = rest[at[1]:]
		} else {
			t.Fatalf("want %q, after the patterns before it, in:\n%s", pattern, whole)
		}
	}
}

// Await returns once a condition holds.
func Await(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until " + what)
		}
	}
}
