package config

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// schema is a JSON schema, or a part of one.
type schema = map[string]any

// rule is the set of values that a setting takes.
type rule struct {
	// allowed completes "must be …".
	allowed string
	schema  schema
	// accept takes a decoded JSON value and returns its usual spelling.
	accept func(value any) (any, bool)
	// nullable rules write their field's zero value as null.
	nullable bool
}

func (r rule) read(text string) (any, bool) {
	var value any
	if json.Unmarshal([]byte(text), &value) != nil {
		return nil, false
	}
	return r.accept(value)
}

func boolean() rule {
	return rule{allowed: "true or false", schema: schema{"type": "boolean"}, accept: func(value any) (any, bool) {
		_, ok := value.(bool)
		return value, ok
	}}
}

func number(low, high float64) rule {
	return rule{
		allowed: fmt.Sprintf("a number from %v to %v", low, high),
		schema:  schema{"type": "number", "minimum": low, "maximum": high},
		accept: func(value any) (any, bool) {
			n, ok := value.(float64)
			return n, ok && low <= n && n <= high
		},
	}
}

func integer(low, high int) rule {
	return rule{
		allowed: fmt.Sprintf("a whole number from %d to %d", low, high),
		schema:  schema{"type": "integer", "minimum": low, "maximum": high},
		accept: func(value any) (any, bool) {
			n, ok := value.(float64)
			return int(n), ok && n == math.Trunc(n) && float64(low) <= n && n <= float64(high)
		},
	}
}

func zero() rule {
	return rule{allowed: "0", schema: schema{"const": 0}, accept: func(value any) (any, bool) { return 0, value == 0.0 }}
}

// words takes one of a fixed set, in any case.
func words(choices ...string) rule {
	return rule{
		allowed: `"` + strings.Join(choices, `", "`) + `"`,
		schema:  schema{"enum": choices},
		accept: func(value any) (any, bool) {
			s, _ := value.(string)
			s = strings.ToLower(strings.TrimSpace(s))
			return s, slices.Contains(choices, s)
		},
	}
}

func oneOf(choices ...string) rule {
	r := words(choices...)
	r.allowed = "one of " + r.allowed
	return r
}

// matching takes a string that fits pattern once trimmed. Editors read the pattern too, as JavaScript.
func matching(allowed, pattern string, maxLength int) rule {
	return rule{
		allowed: allowed,
		schema:  schema{"type": "string", "pattern": pattern, "maxLength": maxLength},
		accept: func(value any) (any, bool) {
			s, ok := value.(string)
			s = strings.TrimSpace(s)
			return s, ok && utf8.RuneCountInString(s) <= maxLength && regexp.MustCompile(pattern).MatchString(s)
		},
	}
}

// refined adds to a rule for strings what a schema cannot say.
func (r rule) refined(refine func(string) (string, bool)) rule {
	accept := r.accept
	r.accept = func(value any) (any, bool) {
		value, ok := accept(value)
		if !ok {
			return nil, false
		}
		return refine(value.(string))
	}
	return r
}

func listOf(item rule, maxItems int) rule {
	return rule{
		allowed: fmt.Sprintf("a list of 1 to %d %s", maxItems, item.allowed),
		schema:  schema{"type": "array", "items": item.schema, "minItems": 1, "maxItems": maxItems},
		accept: func(value any) (any, bool) {
			list, _ := value.([]any)
			accepted := make([]any, len(list))
			for i := range list {
				var ok bool
				if accepted[i], ok = item.accept(list[i]); !ok {
					return nil, false
				}
			}
			return accepted, 1 <= len(list) && len(list) <= maxItems
		},
	}
}

func either(a, b rule) rule {
	return rule{
		allowed: a.allowed + " or " + b.allowed,
		schema:  schema{"anyOf": []schema{a.schema, b.schema}},
		accept: func(value any) (any, bool) {
			if accepted, ok := a.accept(value); ok {
				return accepted, true
			}
			return b.accept(value)
		},
	}
}

// orNone also takes null, and empty, which is how the setting's field holds none.
func orNone(r rule, empty any) rule {
	r = either(r, rule{
		allowed: "null for none",
		schema:  schema{"enum": []any{nil, empty}},
		accept:  func(value any) (any, bool) { return nil, value == nil || value == empty },
	})
	r.nullable = true
	return r
}

// orNever also takes null, for a setting whose 0 has a meaning of its own. Its field is a pointer.
func orNever(r rule) rule {
	return either(r, rule{allowed: "null for never", schema: schema{"type": "null"}, accept: func(value any) (any, bool) { return nil, value == nil }})
}

// orEmpty lets a list be empty or null.
func orEmpty(list rule) rule {
	return either(list, rule{
		allowed: "[] for none",
		schema:  schema{"enum": []any{nil, []any{}}},
		accept: func(value any) (any, bool) {
			items, isList := value.([]any)
			return []any{}, value == nil || (isList && len(items) == 0)
		},
	})
}

// commandLine takes a program and its arguments, each exactly as written.
func commandLine() rule {
	word := rule{
		allowed: `strings, the program first, such as ["notify-send", "pi-valet"],`,
		schema:  schema{"type": "string"},
		accept: func(value any) (any, bool) {
			s, ok := value.(string)
			return s, ok && !strings.ContainsRune(s, 0)
		},
	}
	command := listOf(word, 100)
	acceptWords := command.accept
	command.accept = func(value any) (any, bool) {
		accepted, ok := acceptWords(value)
		return accepted, ok && strings.TrimSpace(accepted.([]any)[0].(string)) != ""
	}
	return orEmpty(command)
}
