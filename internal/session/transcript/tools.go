package transcript

import (
	"slices"
	"strings"
)

// maxTargets is how many paths and commands of one tool call are kept.
const maxTargets = 64

// Call is one use of a tool, by the assistant or, for a shell command, by the user.
type Call struct {
	ID, Tool string
	// Targets are its paths, command, pattern or address. File contents are not among them.
	Targets []string
}

// ChangesFiles reports whether the targets are files that the tool writes to.
func (c Call) ChangesFiles() bool {
	return slices.Contains([]string{"edit", "write", "apply_patch", "ast_edit"}, c.Tool)
}

// argument is a string in the arguments of a message's nth tool call.
type argument struct {
	call int
	span
	// patch marks one of OMP's edits, which names its files inside the text.
	patch bool
}

// arguments notes where a tool call's targets are. The tools of both hosts, and most others, use these keys.
func (s *scanner) arguments(m *messageFields) {
	kept := 0
	note := func(patch bool) {
		if str := s.str(); str.len() > int64(len(`""`)) && kept < maxTargets && len(m.tools) < maxBlocks {
			m.arguments, kept = append(m.arguments, argument{len(m.tools), str, patch}), kept+1
		}
	}
	s.object(func(key []byte) {
		switch string(key) {
		case "path", "paths", "file", "files", "file_path", "filePath", "command", "cmd", "pattern", "query", "url":
			if s.peek() == '[' {
				s.array(func() { note(false) })
			} else {
				note(false)
			}
		case "input":
			note(true)
		default:
			s.value()
		}
	})
}

// calls decodes the tool calls of the line that was just read.
func (p *parser) calls(e Entry) []Call {
	m := &p.fields.message
	if e.Type != "message" {
		return nil
	}
	if e.Message == nil && m.command.len() > 0 {
		return []Call{{Tool: "shell", Targets: []string{p.string(m.command)}}}
	}
	if e.Message == nil || len(e.Message.Tools) == 0 {
		return nil
	}
	calls := make([]Call, len(e.Message.Tools))
	for i, tool := range e.Message.Tools {
		calls[i].ID, calls[i].Tool = p.string(m.callIDs[i]), tool
	}
	for _, a := range m.arguments {
		call := &calls[a.call]
		if !a.patch {
			call.Targets = append(call.Targets, p.string(a.span))
		} else if call.ChangesFiles() {
			call.Targets = append(call.Targets, patchedFiles(p.string(a.span))...)
		}
	}
	return calls
}

// patchedFiles reads the headers of OMP's two patch formats: "[path#TAG]" and "*** Update File: path".
func patchedFiles(patch string) (paths []string) {
	for line := range strings.Lines(patch) {
		line = strings.TrimRight(line, " \r\n")
		if _, path, found := strings.Cut(line, " File: "); found && strings.HasPrefix(line, "*** ") {
			paths = append(paths, path)
		} else if tag := strings.LastIndexByte(line, '#'); tag > 1 && line[0] == '[' && line[len(line)-1] == ']' {
			paths = append(paths, line[1:tag])
		}
	}
	return paths[:min(len(paths), maxTargets)]
}

// failedOutput returns what a tool printed, if the line that was just read is the result of one that failed.
func (p *parser) failedOutput(e Entry) (output string) {
	m := &p.fields.message
	if e.Type != "message" || e.Message != nil || !m.failed {
		return ""
	}
	if m.command.len() > 0 {
		return p.string(m.output)
	}
	output, _ = p.text(m.texts...)
	return output
}
