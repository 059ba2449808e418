package transcript

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"time"
)

// The plain reader holds everything in memory and leaves JSON to the standard library.
// The streaming one must agree with it.

type object = map[string]any

func get[T any](o object, key string) T {
	value, _ := o[key].(T)
	return value
}

func plainCount(o object, key string) int {
	if n := get[float64](o, key); n > 0 && n < 1<<47 {
		return int(math.Floor(n))
	}
	return 0
}

func plainEntry(line []byte) (Entry, bool) {
	var o object
	if json.Unmarshal(line, &o) != nil || get[string](o, "type") == "" {
		return Entry{}, false
	}
	e := Entry{Type: get[string](o, "type"), ID: get[string](o, "id"), ParentID: get[string](o, "parentId")}
	message := get[object](o, "message")
	if at, err := time.Parse(time.RFC3339, get[string](o, "timestamp")); err == nil {
		e.Time = at.UTC()
	} else if millis := plainCount(message, "timestamp"); millis > 0 {
		e.Time = time.UnixMilli(int64(millis)).UTC()
	}
	switch e.Type {
	case "message":
		e.Message = plainMessage(message)
	case "compaction", "branch_summary":
		e.Message = &Message{Role: Summary, Text: get[string](o, "summary")}
	case "session_info":
		e.Name = strings.TrimSpace(get[string](o, "name"))
	}
	if e.Message != nil {
		e.Message.ID, e.Message.Time = e.ID, e.Time
	}
	return e, true
}

func plainMessage(o object) *Message {
	texts, tools := []string{get[string](o, "content")}, []string(nil)
	for _, element := range get[[]any](o, "content") {
		switch block, _ := element.(object); get[string](block, "type") {
		case "text":
			texts = append(texts, get[string](block, "text"))
		case "toolCall":
			if name := get[string](block, "name"); name != "" {
				tools = append(tools, name)
			}
		}
	}
	m := &Message{Role: Role(get[string](o, "role"))}
	m.Text = strings.Join(slices.DeleteFunc(texts, func(s string) bool { return s == "" }), "\n")
	switch m.Role {
	case User:
		m.Skill, m.Text, m.SkillBody = piSkill(m.Text)
		m.Injected = get[bool](o, "synthetic") || get[bool](o, "steering") || get[string](o, "attribution") == "agent"
	case Assistant:
		m.Tools, m.Stop, m.Error = tools, get[string](o, "stopReason"), get[string](o, "errorMessage")
		m.Provider, m.Model = get[string](o, "provider"), get[string](o, "model")
		m.Blank = m.Stop == "aborted" && m.Text == "" && len(tools) == 0
		m.CutOffEmpty = m.Stop == "length" && strings.TrimSpace(m.Text) == ""
		if u := get[object](o, "usage"); m.Stop != "error" {
			m.Tokens = cmp.Or(plainCount(u, "contextTokens"), plainCount(u, "totalTokens"),
				plainCount(u, "input")+plainCount(u, "output")+plainCount(u, "cacheRead")+plainCount(u, "cacheWrite"))
		}
	default:
		return nil
	}
	return m
}

// plainRead follows parents from the last entry, as the hosts do. It also returns all the text.
func plainRead(data []byte, linear bool) (branch Conversation, name, text string) {
	var entries []Entry
	byID := map[string]int{}
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\ufeff"))) {
		e, ok := plainEntry(line)
		if !ok || e.Type == "session" || e.Type == "title" {
			continue
		}
		if e.Type == "session_info" {
			name = e.Name
		}
		if e.Message != nil && e.Message.Text != "" {
			text += e.Message.Text + "\x00"
		}
		byID[e.ID] = len(entries)
		entries = append(entries, e)
	}
	for i, found := len(entries)-1, true; found && i >= 0; {
		branch = branch.With(entries[i])
		if linear {
			i--
		} else {
			i, found = byID[entries[i].ParentID]
		}
	}
	slices.Reverse(branch)
	return branch, name, text
}
