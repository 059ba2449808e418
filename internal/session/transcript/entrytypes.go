package transcript

// The custom entries that an outline keeps: pi-valet's own, and those of the two namers whose names it adopts.
const (
	OwnEntryPrefix   = "pi-valet-"
	SessionNamerType = "pi-session-namer"
	AutoNameType     = "pi-auto-name"
)

// AdoptedEntryTypes lists the latter.
var AdoptedEntryTypes = []string{SessionNamerType, AutoNameType}
