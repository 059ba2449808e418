// Package config reads and writes the two settings files in a host's agent directory.
// Each setting is defined once; that definition gives its check, its warning and its JSON schema.
package config

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Problem is something wrong with a settings file, worded for the user.
type Problem struct {
	Message string
	// Key is the setting that it concerns, if any.
	Key string
	// Unreadable is set when the whole file could not be used, so that every setting has its default.
	Unreadable bool
}

// setting is one key of a file. The key is also the JSON name of a field of the file's struct.
type setting struct {
	key string
	doc string
	rule
}

// file defines a settings file.
type file struct {
	name     string
	title    string
	settings []setting
	// defaults is the file's struct, with the default values.
	defaults any
	// ignored keys pass without a warning.
	ignored []string
}

const (
	schemaKey = "$schema"
	// maxUnknownKeys keeps another program's file, saved under our name, from flooding the screen.
	maxUnknownKeys = 10
	maxShownKey    = 60
)

// setting finds a key in any letter case.
func (f file) setting(key string) (setting, bool) {
	i := slices.IndexFunc(f.settings, func(s setting) bool { return strings.EqualFold(s.key, key) })
	if i < 0 {
		return setting{}, false
	}
	return f.settings[i], true
}

// defaultOf returns a setting's default as a user would write it.
func (f file) defaultOf(s setting) json.RawMessage {
	var values map[string]json.RawMessage
	convert(f.defaults, &values)
	if value := string(values[s.key]); s.nullable && (value == `""` || value == "0") {
		return json.RawMessage("null")
	}
	return values[s.key]
}

// load sets the fields of settings, which holds the defaults, that the file gives valid values for.
func (f file) load(agentDir string, settings distrustable) []Problem {
	if agentDir == "" {
		return nil
	}
	path := filepath.Join(agentDir, f.name)
	doc, err := readDocument(path)
	if err != nil {
		return []Problem{{Message: err.Error() + "; " + settings.distrust(f.name+" cannot be read"), Unreadable: true}}
	}

	var problems []Problem
	warn := func(m member, format string, args ...any) {
		problems = append(problems, Problem{Key: m.key, Message: fmt.Sprintf("%s, line %d: ", path, m.line) + fmt.Sprintf(format, args...)})
	}
	members := doc.members()
	last := map[string]int{}
	for i, m := range members {
		if s, known := f.setting(m.key); known {
			members[i].key = s.key
		}
		last[members[i].key] = i
	}
	values := map[string]any{}
	repeated := map[string]bool{}
	unknown := 0
	for i, m := range members {
		s, known := f.setting(m.key)
		switch winner := members[last[m.key]]; {
		case m.key == schemaKey || slices.ContainsFunc(f.ignored, func(key string) bool { return strings.EqualFold(key, m.key) }):
		case i != last[m.key]:
			if known && !repeated[m.key] && m.json != winner.json {
				repeated[m.key] = true
				warn(m, "%q is set again on line %d, and that value counts", m.key, winner.line)
			}
		case !known:
			message := f.unknownKey(m.key)
			if meant, ok := f.protectiveKeyMeantBy(m.key, last); ok {
				message += "; " + settings.distrust(fmt.Sprintf("%q is misspelt in %s", meant, f.name))
			}
			if unknown++; unknown <= maxUnknownKeys {
				warn(m, "%s", message)
			}
		default:
			if value, ok := s.read(m.json); ok {
				values[m.key] = value
			} else if slices.Contains(protectiveKeys, m.key) {
				warn(m, "%q must be %s; %s", m.key, s.allowed, settings.distrust(fmt.Sprintf("%q is wrong in %s", m.key, f.name)))
			} else {
				warn(m, "%q must be %s; using %s", m.key, s.allowed, f.defaultOf(s))
			}
		}
	}
	if unknown > maxUnknownKeys {
		problems = append(problems, Problem{Message: fmt.Sprintf("%s: %d more unknown keys", path, unknown-maxUnknownKeys)})
	}
	convert(values, settings)
	return problems
}

// convert copies between our own values by way of JSON, which cannot fail for them.
func convert(from, to any) {
	data, _ := json.Marshal(from)
	_ = json.Unmarshal(data, to)
}

func (f file) unknownKey(key string) string {
	key = fmt.Sprintf("%.*s", maxShownKey, key)
	if home := fileWith(key); home != "" {
		return fmt.Sprintf("unknown key %q; it belongs in %s", key, home)
	}
	return fmt.Sprintf("unknown key %q; the nearest known one is %q", key, f.nearest(key))
}

// fileWith names the file that has a key, if either does.
func fileWith(key string) string {
	for _, f := range []file{namingFile(), quotaFile()} {
		if _, ok := f.setting(key); ok {
			return f.name
		}
	}
	return ""
}

func (f file) nearest(key string) string {
	cost := func(s setting) int {
		// A part of a key ("format"), or a key with more to it ("namingModel"), beats a chance likeness.
		if overlaps(key, s.key) {
			return min(2, distance(key, s.key))
		}
		return distance(key, s.key)
	}
	return slices.MinFunc(f.settings, func(a, b setting) int { return cost(a) - cost(b) }).key
}

func distance(a, b string) int {
	return levenshtein.ComputeDistance(strings.ToLower(a), strings.ToLower(b))
}

func overlaps(typed, known string) bool {
	typed, known = strings.ToLower(typed), strings.ToLower(known)
	return len(typed) >= 4 && (strings.Contains(known, typed) || strings.Contains(typed, known))
}
