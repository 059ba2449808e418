package config

import (
	"cmp"
	"strings"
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
	// Unusable says why these settings cannot be trusted. While it is set, no model is asked for a name.
	Unusable string `json:"-"`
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

// LoadNaming reads session-namer.json. A setting that is absent or wrong has its default.
func LoadNaming(agentDir string) (Naming, []Problem) {
	naming := DefaultNaming()
	problems := namingFile().load(agentDir, &naming)
	return naming, problems
}

func namingFile() file {
	const (
		controls   = `\x00-\x1f\x7f-\x9f`
		formatPart = `(?:[^{}` + controls + `]|\{(?:date|type|topic|progress)\})*`
	)
	model := matching("provider/id", `^[^/\s`+controls+`]+/[^\s`+controls+`][^`+controls+`]*$`, 200)
	zone := matching(`an IANA time zone such as "America/New_York" (case matters)`, `^[A-Za-z][A-Za-z0-9_+/-]*$`, 64).refined(knownZone)
	format := matching("one line of at most 200 characters that has {topic}, and no other braces than {date}, {type} and {progress}",
		`^`+formatPart+`\{topic\}`+formatPart+`$`, 200)
	// A bar separates the segments of the model's reply.
	typeName := matching("names, each of at most 32 characters and with no bar", `^[^|｜`+controls+`]+$`, 32)
	language := matching(`a language tag such as "en" or "zh-TW"`, `^[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{2,8})*$`, 35).refined(usualTag)
	return file{
		name:     "session-namer.json",
		title:    "pi-valet session naming",
		defaults: DefaultNaming(),
		settings: []setting{
			{"enabled", "Name sessions automatically.", boolean()},
			{"style", "What a name looks like, and when it is made.", oneOf(string(Structured), string(Imperative), string(Short))},
			{"model", "The naming model: the session's own, none, or the one given.", either(words(Inherit, Local), model)},
			{"thinkingLevel", "The naming model's thinking level.", oneOf(Inherit, "off", "minimal", "low", "medium", "high", "xhigh", "max")},
			{"timeZone", "The zone in which {date} is read.", either(words(Auto), zone)},
			{"checkEveryTurns", "Structured style: check the name every so many runs; 0 for never.", integer(0, 10_000)},
			{"nameFormat", "Structured style: the template of a name.", format},
			{"types", "Structured style: the choices for {type}.", listOf(typeName, 50)},
			{"nameLanguage", "The language of names; auto follows the conversation.", either(words(Auto), language)},
			{"redact", "Keep keys, tokens and passwords out of naming requests and names.", boolean()},
		},
	}
}

func knownZone(name string) (string, bool) {
	_, err := time.LoadLocation(name)
	return name, err == nil
}

// usualTag spells "ZH_TW" as "zh-TW", and takes the countries that people type for their languages.
func usualTag(tag string) (string, bool) {
	parts := strings.Split(strings.ReplaceAll(tag, "_", "-"), "-")
	parts[0] = strings.ToLower(parts[0])
	parts[0] = cmp.Or(map[string]string{"cn": "zh", "jp": "ja", "ua": "uk"}[parts[0]], parts[0])
	return strings.Join(parts, "-"), true
}
