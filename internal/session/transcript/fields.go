package transcript

import "cmp"

// maxBlocks is how many text blocks, and how many tool calls, of one message are kept.
const maxBlocks = 10_000

// fields are the parts of a line that matter to any kind of entry. Keys come in any order,
// so strings stay undecoded until the whole line has shown which ones are wanted.
type fields struct {
	kind, id, parentID, timestamp span
	cwd, title, name, parent      span
	summary, customType, data     span
	skillName, skillArgs          span
	activeLeaf                    span
	hasActiveLeaf                 bool
	version                       int64
	hasModel                      bool
	// An OMP skill keeps its content and attribution in the entry itself.
	own, message messageFields
}

type messageFields struct {
	role, attribution            span
	stop, error, provider, model span
	texts, tools                 []span
	// callIDs go with tools, and resultOf is the one that a tool's result answers.
	callIDs        []span
	resultOf       span
	toolName       span
	millis, tokens int64
	injected       bool
	arguments      []argument
	// command and output belong to a shell command that the user ran.
	command, output span
	// failed marks the result of a tool or of such a command.
	failed bool
	// unanswered marks the result of a question that the user did not answer.
	unanswered bool
	details    span
}

// line reads the current line, and reports whether it is one JSON object.
func (s *scanner) line(f *fields) bool {
	*f = fields{own: f.own.emptied(), message: f.message.emptied()}
	s.bad, s.depth = false, 0
	if s.peek() != '{' {
		return false
	}
	s.object(func(key []byte) {
		switch string(key) {
		case "type":
			f.kind = s.str()
		case "id":
			f.id = s.str()
		case "parentId":
			f.parentID = s.str()
		case "activeLeafId":
			f.activeLeaf, f.hasActiveLeaf = s.str(), true
		case "timestamp":
			f.timestamp = s.str()
		case "message":
			s.message(&f.message)
		case "cwd":
			f.cwd = s.str()
		case "parentSession":
			f.parent = s.str()
		case "title":
			f.title = s.str()
		case "name":
			f.name = s.str()
		case "summary":
			f.summary = s.str()
		case "customType":
			f.customType = s.str()
		case "data":
			f.data = s.value()
		case "version":
			f.version = s.count()
		case "model":
			f.hasModel = s.str().len() > 0
		case "content":
			s.content(&f.own)
		case "attribution":
			f.own.attribution = s.str()
		case "details":
			s.skillDetails(f)
		default:
			s.value()
		}
	})
	return !s.bad && s.atLineEnd()
}

func (m *messageFields) emptied() messageFields {
	return messageFields{texts: m.texts[:0], tools: m.tools[:0], callIDs: m.callIDs[:0], arguments: m.arguments[:0]}
}

func (s *scanner) skillDetails(f *fields) {
	s.object(func(key []byte) {
		switch string(key) {
		case "name":
			f.skillName = s.str()
		case "args":
			f.skillArgs = s.str()
		default:
			s.value()
		}
	})
}

func (s *scanner) message(m *messageFields) {
	*m = m.emptied()
	var synthetic, steering bool
	s.object(func(key []byte) {
		switch string(key) {
		case "role":
			m.role = s.str()
		case "content":
			s.content(m)
		case "timestamp":
			m.millis = s.count()
		case "usage":
			m.tokens = s.contextTokens()
		case "stopReason":
			m.stop = s.str()
		case "errorMessage":
			m.error = s.str()
		case "provider":
			m.provider = s.str()
		case "model":
			m.model = s.str()
		case "attribution":
			m.attribution = s.str()
		case "toolCallId":
			m.resultOf = s.str()
		case "toolName":
			m.toolName = s.str()
		case "details":
			m.details.from, m.unanswered, m.details.to = s.offset(), s.isUnanswered(), s.offset()
		case "isError":
			m.failed = s.isTrue()
		case "exitCode":
			m.failed = s.count() > 0
		case "command":
			m.command = s.str()
		case "output":
			m.output = s.str()
		case "synthetic":
			synthetic = s.isTrue()
		case "steering":
			steering = s.isTrue()
		default:
			s.value()
		}
	})
	m.injected = synthetic || steering
}

// content reads a plain string or an array of blocks.
func (s *scanner) content(m *messageFields) {
	m.texts, m.tools, m.callIDs, m.arguments = m.texts[:0], m.tools[:0], m.callIDs[:0], m.arguments[:0]
	if s.peek() != '[' {
		m.texts = keep(m.texts, s.str())
		return
	}
	s.array(func() {
		var kind, text, name, id span
		tools, arguments := len(m.tools), len(m.arguments)
		s.object(func(key []byte) {
			switch string(key) {
			case "type":
				kind = s.str()
			case "text":
				text = s.str()
			case "name":
				name = s.str()
			case "id":
				id = s.str()
			case "arguments":
				s.arguments(m)
			default:
				s.value()
			}
		})
		switch string(s.short(kind)) {
		case "text":
			m.texts = keep(m.texts, text)
		case "toolCall":
			m.tools = keep(m.tools, name)
		}
		if len(m.tools) == tools {
			m.arguments = m.arguments[:arguments] // The block was no tool call after all.
		} else {
			m.callIDs = append(m.callIDs, id)
		}
	})
}

func keep(strs []span, str span) []span {
	if str.len() <= int64(len(`""`)) || len(strs) == maxBlocks {
		return strs
	}
	return append(strs, str)
}

func (s *scanner) contextTokens() int64 {
	var context, total, input, output, cacheRead, cacheWrite int64
	s.object(func(key []byte) {
		switch string(key) {
		case "contextTokens":
			context = s.count()
		case "totalTokens":
			total = s.count()
		case "input":
			input = s.count()
		case "output":
			output = s.count()
		case "cacheRead":
			cacheRead = s.count()
		case "cacheWrite":
			cacheWrite = s.count()
		default:
			s.value()
		}
	})
	return cmp.Or(context, total, input+output+cacheRead+cacheWrite)
}
