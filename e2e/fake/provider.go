// Package fake stands in for Codex, Claude and five more plans. It is a loopback CONNECT proxy that ends TLS with
// its own CA, answers for their official origins, refuses every other host and never forwards.
// Real hosts can therefore run their real providers, and the product needs no test switch.
package fake

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"
)

// DefaultText and DefaultTitle answer agent turns and title requests when nothing else is scripted.
const (
	DefaultText  = "Done, says the fake provider."
	DefaultTitle = "Fix｜Login timeout｜Done"
)

// Provider is one fake account with one quota, shared by all its plans.
type Provider struct {
	proxy, origins *http.Server
	address        string
	caCert         []byte

	mu         sync.Mutex
	requests   []Request
	turns      script
	titles     script
	usage      map[string]Reply // by host; "" stands for all
	quota      quota
	second     quota
	secondHost string
	webSocket  bool
	offline    bool
	tunnels    map[net.Conn]bool
	threads    map[string]Request // by reply id: what a request that sends only a delta builds on
}

// script is a queue of replies, and the answer for when it is empty.
type script struct {
	queue  []Reply
	answer func(Request) Reply
}

func (s *script) next(r Request) Reply {
	if len(s.queue) == 0 {
		return s.answer(r)
	}
	reply := s.queue[0]
	s.queue = s.queue[1:]
	return reply
}

// Start listens on a free loopback port.
func Start() (*Provider, error) {
	p := &Provider{
		turns:   script{answer: func(Request) Reply { return Text(DefaultText) }},
		titles:  script{answer: func(Request) Reply { return Text(DefaultTitle) }},
		usage:   map[string]Reply{},
		tunnels: map[net.Conn]bool{},
		threads: map[string]Request{},
	}
	return p, p.listen()
}

// URL is the value for a host's proxy variables.
func (p *Provider) URL() string { return "http://" + p.address }

// CACert is the PEM certificate that a host must trust.
func (p *Provider) CACert() []byte { return p.caCert }

// Close drops every connection and stops listening.
func (p *Provider) Close() {
	p.proxy.Close()
	p.origins.Close()
	p.SetOffline(true)
}

func (p *Provider) locked(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
}

// Queue scripts the next agent turns. A turn that the quota refuses takes nothing from the queue.
func (p *Provider) Queue(replies ...Reply) {
	p.locked(func() { p.turns.queue = append(p.turns.queue, replies...) })
}

// QueueTitles scripts the next title requests.
func (p *Provider) QueueTitles(replies ...Reply) {
	p.locked(func() { p.titles.queue = append(p.titles.queue, replies...) })
}

// AnswerTurns decides the turns for which nothing is queued. answer must not call the Provider.
func (p *Provider) AnswerTurns(answer func(Request) Reply) {
	p.locked(func() { p.turns.answer = answer })
}

// AnswerTitles decides the titles for which nothing is queued. answer must not call the Provider.
func (p *Provider) AnswerTitles(answer func(Request) Reply) {
	p.locked(func() { p.titles.answer = answer })
}

// OverrideUsage makes every usage endpoint give an HTTP, Redirect, Hang or Drop reply.
func (p *Provider) OverrideUsage(reply Reply) { p.OverrideUsageAt("", reply) }

// OverrideUsageAt is OverrideUsage for one host.
func (p *Provider) OverrideUsageAt(host string, reply Reply) {
	p.locked(func() { p.usage[host] = reply })
}

// RestoreUsage makes the usage endpoints report the quota again.
func (p *Provider) RestoreUsage() { p.locked(func() { clear(p.usage) }) }

// SetWebSocket lets Codex connect over WebSocket. Otherwise the upgrade is declined, forcing SSE.
func (p *Provider) SetWebSocket(on bool) { p.locked(func() { p.webSocket = on }) }

// SetOffline cuts open connections and hangs up on new ones, or ends that.
func (p *Provider) SetOffline(offline bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.offline = offline
	if offline {
		for conn := range p.tunnels {
			conn.Close()
		}
		clear(p.tunnels)
	}
}

// Requests returns what has arrived so far, oldest first: all of it, or only the given kinds.
func (p *Provider) Requests(kinds ...Kind) []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.requests), func(r Request) bool {
		return len(kinds) > 0 && !slices.Contains(kinds, r.Kind)
	})
}

// decide records a request and chooses its reply.
func (p *Provider) decide(r Request) Reply {
	p.mu.Lock()
	defer p.mu.Unlock()
	r.Time = time.Now()
	var reply Reply
	switch r.Kind {
	case Turn: // any model request, until its purpose is known
		p.completeThread(&r)
		r.Kind = r.purpose()
		reply = p.modelReply(r)
		p.extendThread(r, &reply)
	case Usage:
		reply = p.quotaOf(r).report(r)
		for _, host := range []string{"", r.Host} {
			if override, ok := p.usage[host]; ok {
				reply = override
			}
		}
	case ResetCredits:
		reply = HTTP(http.StatusOK, `{"available_count":0,"credits":[]}`)
	case TokenRefresh:
		// This is the one request that may carry the refresh token.
		r.Body = ""
		reply = HTTP(http.StatusOK, fmt.Sprintf(`{"access_token":%q,"refresh_token":%q,"expires_in":28800}`, RefreshedClaudeToken, RefreshToken))
	case Upgrade:
		reply = HTTP(http.StatusUpgradeRequired, "")
		if p.webSocket {
			reply.status = http.StatusSwitchingProtocols
		}
	case Refused:
		reply = HTTP(http.StatusForbidden, "The fake provider forwards nothing.")
	case Offline:
		reply = Drop()
	default:
		reply = HTTP(http.StatusNotFound, `{"error":{"message":"The fake provider has no such path."}}`)
	}
	if r.Host == ClaudeHost && reply.status == http.StatusOK {
		reply = reply.WithHeader("anthropic-organization-id", fmt.Sprint("fake-organisation-", r.isSecondAccount()))
	}
	r.Status = reply.status
	p.requests = append(p.requests, r)
	return reply
}

func (p *Provider) modelReply(r Request) Reply {
	quota := p.quotaOf(r)
	if quota.exhausted(r.Time) {
		return quota.refusal(r.Host, r.Time)
	}
	var reply Reply
	switch r.Kind {
	case Title:
		reply = p.titles.next(r)
	case HostTitle:
		reply = Text("<title>Titled by the host</title>")
	case Compaction, Recap, HostLabel:
		reply = Text("A summary from the fake provider.")
	default:
		reply = p.turns.next(r)
	}
	if reply.exhaustFor > 0 {
		quota.exhaustUntil(r.Time.Add(reply.exhaustFor))
		refusal := quota.refusal(r.Host, r.Time)
		refusal.delay, refusal.held = reply.delay, reply.held
		return refusal
	}
	if reply.output != nil {
		return quota.withFigures(r, reply)
	}
	return reply
}
