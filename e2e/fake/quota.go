package fake

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"
)

const (
	fiveHours = 5 * time.Hour
	week      = 7 * 24 * time.Hour
)

// quota is the state from which refusals and usage figures are derived.
type quota struct {
	resetAt                      time.Time
	hideInErrors, hideFromReport bool
	// used is the percentage of the five-hour window while the quota lasts, if it is not the usual one.
	used int
	// weekUsed is the same for the week.
	weekUsed int
}

// ExhaustFor makes the next agent turn hit the quota, which resets d after that turn.
// Counting from the turn keeps a slow start from eating the wait.
func (p *Provider) ExhaustFor(d time.Duration) {
	p.locked(func() { p.turns.queue = slices.Insert(p.turns.queue, 0, Exhaust(d)) })
}

// ExhaustUntil uses the quota up at once, or moves its reset.
func (p *Provider) ExhaustUntil(reset time.Time) { p.locked(func() { p.quota.exhaustUntil(reset) }) }

// ExhaustSecondUntil is ExhaustUntil for the second account.
func (p *Provider) ExhaustSecondUntil(reset time.Time) {
	p.locked(func() { p.second.exhaustUntil(reset) })
}

// SetUsed says how much of the first account's five-hour window is used. Even at 100 it refuses nothing.
func (p *Provider) SetUsed(percent int) { p.locked(func() { p.quota.used = percent }) }

// SetWeekUsed says how much of the week is used, on the first account and on the second.
func (p *Provider) SetWeekUsed(first, second int) {
	p.locked(func() { p.quota.weekUsed, p.second.weekUsed = first, second })
}

func (r Request) isSecondAccount() bool {
	return r.Header.Get("ChatGPT-Account-Id") == SecondAccountID || r.Header.Get("Authorization") == "Bearer "+SecondClaudeToken
}

// SeparateQuotaAt has one vendor draw on the second account's quota, and so not on the one that the others share.
func (p *Provider) SeparateQuotaAt(host string) { p.locked(func() { p.secondHost = host }) }

func (p *Provider) quotaOf(r Request) *quota {
	if r.isSecondAccount() || r.Host == p.secondHost {
		return &p.second
	}
	return &p.quota
}

// Recover gives the quota back before its reset.
func (p *Provider) Recover() { p.locked(func() { p.quota.resetAt = time.Time{} }) }

// HideReset chooses where the reset time goes unstated: in refusals, in usage replies, or both.
func (p *Provider) HideReset(inErrors, inUsage bool) {
	p.locked(func() { p.quota.hideInErrors, p.quota.hideFromReport = inErrors, inUsage })
}

// ResetAt is the latest exhaustion's reset; zero before the first and after Recover.
func (p *Provider) ResetAt() time.Time {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.quota.resetAt
}

// Providers state resets in whole seconds, so the real one is rounded up to match.
func (q *quota) exhaustUntil(reset time.Time) {
	q.resetAt = reset.Add(time.Second - 1).Truncate(time.Second)
}

func (q *quota) exhausted(now time.Time) bool { return now.Before(q.resetAt) }

func secondsUntil(t, now time.Time) int64 { return t.Unix() - now.Unix() }

func (q *quota) refusal(host string, now time.Time) Reply {
	if host == ClaudeHost {
		return q.claudeRefusal(now)
	}
	if plan, ok := keyPlans[host]; ok {
		return HTTP(plan.status, plan.refusal)
	}
	problem := object{"type": "usage_limit_reached", "message": "The usage limit has been reached", "plan_type": "plus"}
	headers := map[string]string{"x-codex-primary-used-percent": "100", "x-codex-primary-window-minutes": "300"}
	if !q.hideInErrors {
		problem["resets_at"], problem["resets_in_seconds"] = q.resetAt.Unix(), secondsUntil(q.resetAt, now)
		headers["x-codex-primary-reset-at"] = fmt.Sprint(q.resetAt.Unix())
	}
	return Reply{status: http.StatusTooManyRequests, headers: headers, body: encode(object{"error": problem})}
}

func (q *quota) claudeRefusal(now time.Time) Reply {
	headers := map[string]string{
		"x-should-retry":                             "false",
		"anthropic-ratelimit-unified-status":         "rejected",
		"anthropic-ratelimit-unified-5h-utilization": "1.0",
	}
	if !q.hideInErrors {
		headers["retry-after"] = fmt.Sprint(secondsUntil(q.resetAt, now))
		headers["anthropic-ratelimit-unified-reset"] = fmt.Sprint(q.resetAt.Unix())
		headers["anthropic-ratelimit-unified-5h-reset"] = fmt.Sprint(q.resetAt.Unix())
	}
	const body = `{"type":"error","error":{"type":"rate_limit_error","message":` +
		`"This request would exceed your account's rate limit. Please try again later."},"request_id":"req_fake"}`
	return Reply{status: http.StatusTooManyRequests, headers: headers, body: body}
}

// window is one usage meter. A zero resetAt goes unstated.
type window struct {
	length  time.Duration
	percent int
	resetAt time.Time
}

func (q *quota) windows(now time.Time) (short, long window) {
	hour := now.Truncate(time.Hour)
	short, long = window{fiveHours, cmp.Or(q.used, 12), hour.Add(fiveHours)}, window{week, cmp.Or(q.weekUsed, 34), hour.Add(week / 2)}
	if q.exhausted(now) {
		full := &short
		if q.resetAt.Sub(now) > fiveHours {
			full = &long
		}
		full.percent, full.resetAt = 100, q.resetAt
		if q.hideFromReport {
			full.resetAt = time.Time{}
		}
	}
	return short, long
}

// report is the reply of the host's usage endpoint.
func (q *quota) report(r Request) Reply {
	now := r.Time
	short, long := q.windows(now)
	if plan, ok := keyPlans[r.Host]; ok {
		return HTTP(http.StatusOK, encode(plan.report(short, long)))
	}
	if r.Host == ClaudeHost {
		return HTTP(http.StatusOK, encode(object{
			"five_hour":      object{"utilization": short.percent, "resets_at": short.resetText()},
			"seven_day":      object{"utilization": long.percent, "resets_at": long.resetText()},
			"seven_day_opus": nil, "seven_day_sonnet": nil,
			"limits": []object{
				{"kind": "session", "percent": short.percent, "resets_at": short.resetText(), "scope": nil},
				{"kind": "weekly_all", "percent": long.percent, "resets_at": long.resetText(), "scope": nil},
			},
		}))
	}
	return HTTP(http.StatusOK, encode(object{
		"account_id": r.Header.Get("ChatGPT-Account-Id"), "email": Email, "plan_type": "plus",
		"rate_limit": object{
			"allowed": !q.exhausted(now), "limit_reached": q.exhausted(now),
			"primary_window": short.codex(now), "secondary_window": long.codex(now),
		},
	}))
}

func (w window) resetText() any {
	if w.resetAt.IsZero() {
		return nil
	}
	return w.resetAt.UTC().Format("2006-01-02T15:04:05.000000-07:00")
}

func (w window) codex(now time.Time) object {
	meter := object{"used_percent": w.percent, "limit_window_seconds": w.length.Seconds()}
	if !w.resetAt.IsZero() {
		meter["reset_at"], meter["reset_after_seconds"] = w.resetAt.Unix(), secondsUntil(w.resetAt, now)
	}
	return meter
}
