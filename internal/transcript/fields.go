package transcript

import "cmp"

// maxBlocks is how many text blocks, and how many tool calls, of one message are kept.
const maxBlocks = 10_000

// fields are the parts of a line that matter to any kind of entry. Keys come in any order,
// so strings stay undecoded until the whole line has shown which ones are wanted.
type fields struct {
	kind, id, parentID, timestamp span
	cwd, title, name              span
	summary, customType, data     span
	skillArgs                     span
	version                       int64
	hasModel                      bool
	// An OMP skill keeps its content and attribution in the entry itself.
	own, message messageFields
}

type messageFields struct {
	role, attribution            span
	stop, error, provider, model span
	texts, tools                 []span
	millis, tokens               int64
	injected                     bool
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
		case "timestamp":
			f.timestamp = s.str()
		case "message":
			s.message(&f.message)
		case "cwd":
			f.cwd = s.str()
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
			f.skillArgs = s.member("args")
		default:
			s.value()
		}
	})
	return !s.bad && s.atLineEnd()
}

func (m *messageFields) emptied() messageFields {
	return messageFields{texts: m.texts[:0], tools: m.tools[:0]}
}

// member returns one string of an object.
func (s *scanner) member(name string) (str span) {
	s.object(func(key []byte) {
		if string(key) == name {
			str = s.str()
		} else {
			s.value()
		}
	})
	return str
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
	m.texts, m.tools = m.texts[:0], m.tools[:0]
	if s.peek() != '[' {
		m.texts = keep(m.texts, s.str())
		return
	}
	s.array(func() {
		var kind, text, name span
		s.object(func(key []byte) {
			switch string(key) {
			case "type":
				kind = s.str()
			case "text":
				text = s.str()
			case "name":
				name = s.str()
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
