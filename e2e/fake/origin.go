package fake

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
)

var routes = map[string]Kind{
	"POST " + ClaudeHost + "/v1/messages":                             Turn,
	"GET " + ClaudeHost + "/api/oauth/usage":                          Usage,
	"POST " + ClaudeHost + "/v1/oauth/token":                          TokenRefresh,
	"POST " + claudeLoginHost + "/v1/oauth/token":                     TokenRefresh,
	"POST " + CodexHost + "/backend-api/codex/responses":              Turn,
	"GET " + CodexHost + "/backend-api/codex/responses":               Upgrade,
	"GET " + CodexHost + "/backend-api/wham/usage":                    Usage,
	"GET " + CodexHost + "/backend-api/wham/rate-limit-reset-credits": ResetCredits,
}

// serveOrigin answers a request that came through a tunnel.
func (p *Provider) serveOrigin(w http.ResponseWriter, in *http.Request) {
	body, err := readBody(in)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r := Request{Kind: UnknownPath, Host: strings.TrimSuffix(in.Host, ":443"), Path: in.RequestURI, Header: in.Header, Body: string(body)}
	if kind, ok := routes[in.Method+" "+r.Host+in.URL.Path]; ok {
		r.Kind = kind
	} else if plan, ok := keyPlans[r.Host]; ok && slices.Contains(plan.usagePaths, in.URL.Path) {
		r.Kind = Usage
	} else if ok && slices.ContainsFunc([]string{messagesAPI, chatAPI, responsesAPI}, r.speaks) {
		r.Kind = Turn
	}
	reply := p.decide(r)
	if reply.status == http.StatusSwitchingProtocols {
		p.serveWebSocket(w, in, r)
		return
	}
	respond(in.Context(), w, r, reply)
}

func readBody(in *http.Request) ([]byte, error) {
	if in.Header.Get("Content-Encoding") != "zstd" {
		return io.ReadAll(in.Body)
	}
	decoder, err := zstd.NewReader(in.Body, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	return io.ReadAll(decoder)
}

func respond(ctx context.Context, w http.ResponseWriter, r Request, reply Reply) {
	if !reply.ready(ctx) {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "application/json")
	for name, value := range reply.headers {
		w.Header().Set(name, value)
	}
	if reply.output == nil {
		w.WriteHeader(reply.status)
		fmt.Fprint(w, reply.body)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	stream(ctx, r, reply, func(event object) {
		if kind, named := event["type"]; named {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
		http.NewResponseController(w).Flush()
	})
}

// stream sends model output in the events of the request's provider.
func stream(ctx context.Context, r Request, reply Reply, send func(object)) {
	var output, ending []object
	switch {
	case r.speaks(messagesAPI):
		output, ending = claudeEvents(r, reply)
	case r.speaks(chatAPI):
		output, ending = chatEvents(reply)
	default:
		output, ending = codexEvents(reply)
	}
	if reply.firstEvent != nil {
		send(reply.firstEvent)
	}
	// The last event of the output is the one that carries its text.
	for range reply.extraChunks {
		output = append(output, output[len(output)-1])
	}
	for _, event := range output {
		send(event)
	}
	if !reply.stalled.pass(ctx) {
		return
	}
	for _, event := range ending {
		send(event)
	}
}
