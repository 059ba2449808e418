package fake

import (
	"strings"

	"github.com/tidwall/gjson"
)

// speaks says which of the three model APIs a request is in, by the end of its path.
func (r Request) speaks(api string) bool {
	path, _, _ := strings.Cut(r.Path, "?")
	return strings.HasSuffix(path, api)
}

const messagesAPI, chatAPI, responsesAPI = "/messages", "/chat/completions", "/responses"

func (r *Request) readChat(body gjson.Result) {
	for _, message := range body.Get("messages").Array() {
		r.add(Role(message.Get("role").Str), textOf(message.Get("content")))
	}
}

// chatEvents is a Chat Completions stream, split where a stalled reply waits. It carries text only.
func chatEvents(reply Reply) (output, ending []object) {
	chunk := func(choice object) object {
		choice["index"] = 0
		return object{"id": reply.id, "object": "chat.completion.chunk", "choices": []object{choice}}
	}
	last := chunk(object{"delta": object{}, "finish_reason": "stop"})
	last["usage"] = object{"prompt_tokens": inputTokens, "completion_tokens": outputTokens}
	return []object{chunk(object{"delta": object{"role": "assistant", "content": reply.output.Text}})}, []object{last}
}
