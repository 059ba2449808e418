package record

import "time"

// Name records what automatic naming knows. The last one in the file counts, on any branch.
type Name struct {
	V int `json:"v"`
	// Name is the automatic name. A session called anything else was named by the user.
	Name     string `json:"name"`
	Type     string `json:"type,omitempty"`
	Topic    string `json:"topic,omitempty"`
	Progress string `json:"progress,omitempty"`
	// Local marks a title made without a model, which a model's may replace.
	Local  bool `json:"local,omitempty"`
	Locked bool `json:"locked,omitempty"`
	// History holds the names that were replaced, oldest first.
	History []PastName `json:"history,omitempty"`
}

// PastName is a name and, if known, when it was replaced.
type PastName struct {
	Name  string    `json:"name"`
	Until time.Time `json:"until,omitzero"`
}
