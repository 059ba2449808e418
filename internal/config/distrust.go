package config

import (
	"fmt"
	"slices"
	"strings"
)

// protectiveKeys are the settings by which users hold pi-valet back. For a wrong value, the default could do what they forbade.
var protectiveKeys = []string{"enabled", "model", "redact", "quietHours", "maxResumeTokens", "resumeAtHintIfUsageUnavailable", "reservePercent"}

// protectiveKeyMeantBy finds the protective key that an unknown one nearly is: but for a slip of a letter or two, or
// with parts left out or added. Beside the key itself, as a note such as "modelComment" would be, only a slip counts.
func (f file) protectiveKeyMeantBy(typed string, keysInFile map[string]int) (string, bool) {
	// To disable is to speak of "enabled".
	spelt := strings.Replace(strings.ToLower(fmt.Sprintf("%.*s", maxShownKey, typed)), "disable", "enable", 1)
	meant := f.nearest(spelt)
	_, isSet := keysInFile[meant]
	isShortened := len(spelt) >= 4 && distance(spelt, meant) == len(meant)-len(spelt)
	isNear := distance(spelt, meant) <= 2 || (!isSet && (isShortened || overlaps(spelt, meant)))
	return meant, isNear && fileWith(typed) == "" && slices.Contains(protectiveKeys, meant)
}

// distrustable is the settings of one file.
type distrustable interface {
	// distrust notes why the settings cannot be relied on, and words what follows from that.
	distrust(why string) (consequence string)
}

func (n *Naming) distrust(why string) string {
	n.Unusable = why
	return "sessions are not named until that is mended"
}

func (q *Quota) distrust(why string) string {
	q.Unusable = why
	return "stopped turns do not resume by themselves until that is mended"
}
