package fake

import (
	"github.com/tidwall/gjson"
)

// Every reply claims the same token use.
const inputTokens, outputTokens = 1200, 20

func (r *Request) readClaude(body gjson.Result) {
	for _, message := range body.Get("messages").Array() {
		content := message.Get("content")
		results, calls := content.Get(`#(type=="tool_result")#`).Array(), content.Get(`#(type=="tool_use")#`).Array()
		for _, result := range results {
			r.add(ToolResult, textOf(result.Get("content")))
		}
		// An empty message is kept: sending one is a fault that tests look for.
		if text := textOf(content); text != "" || len(results)+len(calls) == 0 {
			r.add(Role(message.Get("role").Str), text)
		}
		for _, call := range calls {
			r.add(ToolCall, encode(call.Get("input").Value()))
		}
	}
}

// claudeEvents is a Messages stream, split where a stalled reply waits.
func claudeEvents(r Request, reply Reply) (output, ending []object) {
	block := object{"type": "text", "text": ""}
	delta := object{"type": "text_delta", "text": reply.output.Text}
	stop := "end_turn"
	switch {
	case reply.output.Role == ToolCall:
		block = object{"type": "tool_use", "id": "toolu_" + reply.id, "name": reply.tool, "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": reply.output.Text}
		stop = "tool_use"
	case reply.truncated:
		stop = "max_tokens"
	}
	output = []object{
		{"type": "message_start", "message": object{
			"id": reply.id, "type": "message", "role": "assistant", "model": gjson.Get(r.Body, "model").Str,
			"content": []object{}, "usage": object{"input_tokens": inputTokens, "output_tokens": 0},
		}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
	}
	return output, []object{
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": outputTokens}},
		{"type": "message_stop"},
	}
}
