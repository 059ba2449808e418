package config

import (
	"time"
	_ "time/tzdata" // timeZone must work on machines with no zone database
)

// Style selects what a name looks like and when it is made.
type Style string

// The naming styles.
const (
	Structured Style = "structured"
	Imperative Style = "imperative"
	Short      Style = "short"
)

// Words with a meaning of their own in the naming settings.
const (
	// Inherit takes the session's own model or thinking level.
	Inherit = "inherit"
	// Local is the model setting that names without a model.
	Local = "local"
	// Auto takes the system's time zone, or the conversation's language.
	Auto = "auto"
)

// Naming holds the settings of session-namer.json.
type Naming struct {
	Enabled         bool     `json:"enabled"`
	Style           Style    `json:"style"`
	Model           string   `json:"model"`
	ThinkingLevel   string   `json:"thinkingLevel"`
	TimeZone        string   `json:"timeZone"`
	CheckEveryTurns int      `json:"checkEveryTurns"`
	NameFormat      string   `json:"nameFormat"`
	Types           []string `json:"types"`
	NameLanguage    string   `json:"nameLanguage"`
	Redact          bool     `json:"redact"`
}

// DefaultNaming returns the settings that hold when there is no file.
func DefaultNaming() Naming {
	return Naming{
		Enabled:         true,
		Style:           Structured,
		Model:           Inherit,
		ThinkingLevel:   Inherit,
		TimeZone:        Auto,
		CheckEveryTurns: 4,
		NameFormat:      "{date}｜{type}｜{topic}｜{progress}",
		Types:           []string{"Feature", "Design", "Fix", "Optimization", "Release", "Exploration", "Documentation", "Research"},
		NameLanguage:    Auto,
		Redact:          true,
	}
}

// Location returns the zone in which a name's date is read.
func (n Naming) Location() *time.Location {
	if n.TimeZone == Auto || n.TimeZone == "" {
		return time.Local
	}
	location, err := time.LoadLocation(n.TimeZone)
	if err != nil {
		return time.Local
	}
	return location
}
