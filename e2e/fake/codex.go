package fake

import (
	"context"
	"fmt"
	"maps"
	"net/http"

	"github.com/coder/websocket"
	"github.com/tidwall/gjson"
)

func (r *Request) readCodex(body gjson.Result) {
	for _, item := range body.Get("input").Array() {
		switch item.Get("type").Str {
		case "additional_tools":
			r.HasTools = r.HasTools || item.Get("tools.#").Int() > 0
		case "function_call":
			r.add(ToolCall, encode(gjson.Parse(item.Get("arguments").Str).Value()))
		case "function_call_output":
			r.add(ToolResult, textOf(item.Get("output")))
		case "message", "":
			r.add(Role(item.Get("role").Str), textOf(item.Get("content")))
		}
	}
}

// codexEvents is a Responses stream, split where a stalled reply waits.
func codexEvents(reply Reply) (output, ending []object) {
	text, id := reply.output.Text, "msg_"+reply.id
	begun := object{"type": "message", "id": id, "role": "assistant", "status": "in_progress", "content": []object{}}
	whole := object{"content": []object{{"type": "output_text", "text": text, "annotations": []object{}}}}
	deltas := []object{
		{"type": "response.content_part.added", "content_index": 0, "part": object{"type": "output_text", "text": ""}},
		{"type": "response.output_text.delta", "content_index": 0, "delta": text},
	}
	if reply.output.Role == ToolCall {
		id = "fc_" + reply.id
		begun = object{"type": "function_call", "id": id, "call_id": "call_" + reply.id, "name": reply.tool, "arguments": ""}
		whole = object{"arguments": text}
		deltas = []object{{"type": "response.function_call_arguments.delta", "delta": text}}
	}
	done := maps.Clone(begun)
	maps.Copy(done, whole)
	done["status"] = "completed"

	output = []object{
		{"type": "response.created", "response": object{"id": reply.id, "status": "in_progress"}},
		{"type": "response.output_item.added", "output_index": 0, "item": begun},
	}
	for _, delta := range deltas {
		delta["item_id"], delta["output_index"] = id, 0
		output = append(output, delta)
	}
	items, ends := []object{done}, []object{{"type": "response.output_item.done", "output_index": 0, "item": done}}
	for _, call := range reply.moreCalls {
		n := len(items)
		id := fmt.Sprint(reply.id, "_", n)
		item := object{"type": "function_call", "id": "fc_" + id, "call_id": "call_" + id, "name": call.tool, "arguments": call.output.Text}
		items = append(items, item)
		ends = append(ends, object{"type": "response.output_item.added", "output_index": n, "item": item}, object{"type": "response.output_item.done", "output_index": n, "item": item})
	}
	status := "completed"
	response := object{"id": reply.id, "output": items, "usage": object{
		"input_tokens": inputTokens, "output_tokens": outputTokens, "total_tokens": inputTokens + outputTokens,
	}}
	if reply.truncated {
		status, response["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	}
	response["status"] = status
	return output, append(ends, object{"type": "response." + status, "response": response})
}

// serveWebSocket answers each frame as a model request, until either side hangs up.
func (p *Provider) serveWebSocket(w http.ResponseWriter, handshake *http.Request, r Request) {
	conn, err := websocket.Accept(w, handshake, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	conn.SetReadLimit(-1)

	// Reading goes on while a reply is held, so that pings are answered and a close is seen.
	ctx, cancel := context.WithCancel(handshake.Context())
	defer cancel()
	frames := make(chan []byte, 16)
	go func() {
		defer close(frames)
		defer cancel()
		for {
			_, frame, err := conn.Read(ctx)
			if err != nil {
				return
			}
			frames <- frame
		}
	}()
	send := func(event object) { _ = conn.Write(ctx, websocket.MessageText, []byte(encode(event))) }
	for frame := range frames {
		r.Kind, r.WebSocket, r.Body = Turn, true, string(frame)
		reply := p.decide(r)
		switch {
		case !reply.ready(ctx):
			return
		case reply.output != nil:
			stream(ctx, r, reply, send)
		default:
			problem := gjson.Get(reply.body, "error").Value()
			if problem == nil {
				problem = object{"message": reply.body}
			}
			send(object{"type": "error", "status": reply.status, "error": problem, "headers": reply.headers})
		}
	}
}
