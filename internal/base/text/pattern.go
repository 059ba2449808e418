package text

import (
	"regexp"
	"strings"
	"sync"
)

// Pattern joins alternatives into a regular expression that is compiled on first use, so that it costs nothing at start.
func Pattern(alternatives ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(strings.Join(alternatives, "|")) })
}
