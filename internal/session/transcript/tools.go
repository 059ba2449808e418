package transcript

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

// maxTargets is how many paths and commands of one tool call are kept.
const maxTargets = 64

// Call is one use of a tool, by the assistant or, for a shell command, by the user.
type Call struct {
	ID, Tool string
	// Targets are its paths, command, pattern or address, or else its main text. What is written to a file is not among them.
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
	key    string
	nested bool
	// parents are the keys of the objects around it.
	parents string
}

// isTarget reports whether an argument says what a tool works on. The tools of both hosts, and most others, use these keys.
func isTarget(key string) bool {
	switch key {
	case "path", "paths", "file", "files", "file_path", "filePath", "filename", "file_name", "fileName", "command", "cmd", "pattern", "query", "queries", "url", "urls",
		"task", "prompt", "question":
		return true
	}
	return false
}

// arguments notes where the strings of a tool call are.
func (s *scanner) arguments(m *messageFields) {
	var targets, others int
	var note func(parents, key string, depth int)
	note = func(parents, key string, depth int) {
		switch s.peek() {
		case '{':
			if key != "" {
				parents += key + " "
			}
			s.object(func(key []byte) { note(parents, s.intern(key), depth+1) })
		case '[':
			s.array(func() { note(parents, key, depth) })
		default:
			kept := &others
			if depth == 1 && (isTarget(key) || key == "input") {
				kept = &targets
			}
			if str := s.str(); str.len() > int64(len(`""`)) && *kept < maxTargets && len(m.tools) < maxBlocks {
				m.arguments, *kept = append(m.arguments, argument{len(m.tools), str, key, depth != 1, parents}), *kept+1
			}
		}
	}
	note("", "", 0)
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
	p.askedForSecret = false
	calls, rest := make([]Call, len(e.Message.Tools)), m.arguments
	for i, tool := range e.Message.Tools {
		n := 0
		for n < len(rest) && rest[n].call == i {
			n++
		}
		calls[i] = Call{ID: p.string(m.callIDs[i]), Tool: tool}
		p.askedForSecret = p.askedForSecret || isAskTool(tool) &&
			slices.ContainsFunc(rest[:n], func(a argument) bool { return speaksOfSecret().MatchString(p.string(a.span)) })
		calls[i].Targets, rest = p.targets(calls[i], rest[:n]), rest[n:]
	}
	return calls
}

func (p *parser) targets(call Call, arguments []argument) (targets []string) {
	for _, a := range arguments {
		if !a.nested && isTarget(a.key) {
			targets = append(targets, p.string(a.span))
		} else if !a.nested && a.key == "input" && call.ChangesFiles() {
			// OMP's edits name their files inside the text.
			targets = append(targets, patchedFiles(p.string(a.span))...)
		}
	}
	if call.ChangesFiles() || len(arguments) == 0 {
		return targets
	}
	if targets == nil {
		targets = p.mainArgument(arguments)
	}
	// A tool that passes the work on says to whom.
	if i := slices.IndexFunc(arguments, func(a argument) bool { return a.key == "tool" || a.key == "agent" }); i >= 0 {
		if name := p.word(arguments[i].span); name != "" && !slices.Contains(targets, name) {
			targets = slices.Insert(targets, 0, name)
		}
	}
	return targets
}

// mainArgument returns the strings under one key: a target's at any depth, or else that of the longest string.
func (p *parser) mainArgument(arguments []argument) (values []string) {
	main := slices.MaxFunc(arguments, func(a, b argument) int { return cmp.Compare(a.len(), b.len()) }).key
	if i := slices.IndexFunc(arguments, func(a argument) bool { return isTarget(a.key) }); i >= 0 {
		main = arguments[i].key
	}
	// Apart from its label, a password could no longer be recognised. That may be a key, or a value beside it.
	if slices.ContainsFunc(arguments, func(a argument) bool {
		if a.key == main {
			return isSecretKey().MatchString(a.parents + a.key)
		}
		return !isTarget(main) && isSecretKey().Match(p.short(a.span))
	}) {
		return nil
	}
	for _, a := range arguments {
		if a.key == main {
			values = append(values, p.string(a.span))
		}
	}
	return values
}

var isSecretKey = text.Pattern(`(?i)pass(?:word|wd|phrase|\b)|pwd|secret|token|credential|auth(?:\b|oriz)|cookie|key\b`)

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
