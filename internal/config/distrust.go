package config

import (
	"fmt"
	"slices"
)

// protectiveKeys are the settings by which users hold pi-valet back. For a wrong value, the default could do what they forbade.
var protectiveKeys = []string{"enabled", "model", "redact", "quietHours", "maxResumeTokens"}

// protectiveKeyMeantBy finds the protective key that an unknown one nearly is. Beside that key itself, as a note
// such as "modelComment" would be, only a slip of a letter or two counts.
func (f file) protectiveKeyMeantBy(typed string, keysInFile map[string]int) (string, bool) {
	typed = fmt.Sprintf("%.*s", maxShownKey, typed)
	meant := f.nearest(typed)
	isNear := distance(typed, meant) <= 2
	if _, isSet := keysInFile[meant]; !isSet {
		isNear = overlaps(typed, meant) || distance(typed, meant) <= (len(meant)+1)/2
	}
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
