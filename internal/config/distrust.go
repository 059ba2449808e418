package config

// protectiveKeys are the settings by which users hold pi-valet back. For a wrong value, the default could do what they forbade.
var protectiveKeys = []string{"enabled", "model", "redact", "quietHours", "maxResumeTokens"}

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
