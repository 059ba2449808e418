package failure

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

var (
	camelHump = text.Pattern(`([a-z])([A-Z])`)
	rateLimit = text.Pattern(`rate ?limit`)
	// Header names and JSON keys, such as "spend_limit": null, are there whatever the cause.
	fieldName = text.Pattern(`"[\w-]+" ?: ?(?:"?(?:null|false|False)\b)?`, `\b\w+ ?[:=] ?(?:(?:null|false|False)\b|\[[\d, ]*\])`)
	// These fields do tell the cause, so they are put into words before the names go.
	errorCode = text.Pattern(`"(?:code|status|status_?[cC]ode)" ?: ?"?(\d+)`)
	zeroQuota = text.Pattern(`"quotaValue" ?: ?"?0\b`)
)

// wordsOf spells codes and prose alike, so that usage_limit, UsageLimit and usage-limit all read "usage limit".
// "Rate limit" becomes one word, which leaves "limit" to the other kinds.
func wordsOf(text string) string {
	text = errorCode().ReplaceAllString(text, "code $1")
	text = zeroQuota().ReplaceAllString(text, "zero quota")
	text = fieldName().ReplaceAllString(text, " ")
	text = strings.ToLower(camelHump().ReplaceAllString(text, "$1 $2"))
	text = strings.NewReplacer("_", " ", "-", " ").Replace(text)
	return rateLimit().ReplaceAllString(strings.Join(strings.Fields(text), " "), "ratelimit")
}

// status matches HTTP statuses where hosts print them, and not any number that looks like one.
func status(codes string) string {
	return `(?:^|(?:error|fail)[^:]{0,40}: |\(|\[|\b(?:error|status|code|http|https|http/[\d.]+|returned|with|failed)[:= ]+)(?:` + codes + `)(?:$|[ :;)\]}"]|[.,](?:$|\D))`
}

const (
	// near allows a few words of the same sentence in between.
	near = `[^.!?"]{0,40}`
	// span names a period that is long enough to be a window.
	span      = `(?:hourly|daily|weekly|monthly|today'?s|session|(?:\d+|one|five|seven) ?(?:h|hr|hours?|d|days?|weeks?))`
	allowance = `(?:limits?|ratelimit(?:s|ed)?|quotas?|allowance|allocation|cap)\b`
	usedUp    = `(?:exceed\w*|exhaust\w*|reach\w*|hit|used up|used all|depleted|out of)`
	admin     = `(?:admin\w*|owner|organi[sz]ation|workspace)`
	moneyCap  = `\b(?:spend(?:ing)?|budget|cost|billing(?: hard)?) (?:limit|cap)`
)

var (
	deniesWindow = text.Pattern(`\bnot (?:your|a|an|the) (?:\w+ )?(?:usage|plan|quota|subscription)\b`)

	// namedWindow is a limit that says how long its period is.
	namedWindow = text.Pattern(
		`\b`+span+` (?:(?:usage|token|request|message|prompt|free|plan|model|api|opus|sonnet)s? ){0,3}`+allowance,
		allowance+` (?:\w+ ){0,2}(?:for|in|of|over) (?:the |this |past |last )*(?:`+span+`|today|day|week|month)\b`,
		`\b(?:tokens?|requests?|messages?|prompts?|models?)(?: per |/)(?:hour|day|week|month|`+span+`)\b`,
		`\b(?:tpd|rpd)\b`, `\b`+span+` (?:rolling |usage )?window\b`, `\b(?:hour|day|week|month)(?:ly)? allocated quota`,
		`(?:小时|小時|每日|每天|今日|当日|每周|本周|每月|本月).{0,12}(?:上限|限额|限額|额度|額度|配额)`,
	)
	adminCap = text.Pattern(
		`\b(?:workplace|workspace|org|organi[sz]ation|team|group|seat)(?:'s)? (?:(?:individual|member|monthly|user) )*usage (?:limit|cap)`,
		`\b(?:set|configured|imposed|disabled|capped|limited|restricted) by (?:your|the|an?) (?:\w+ )?`+admin,
		`\b(?:admin\w*|owner)`+near+`\b(?:has (?:set|disabled|limited|capped)|to (?:increase|raise) (?:it|your|the))\b`,
		`\badmin (?:set |imposed )?(?:usage )?(?:cap|limit)`, `管理员.{0,12}(?:上限|限额|限制)`,
	)
	spendCap = text.Pattern(
		moneyCap, `\bbudget`+near+usedUp, usedUp+near+`\bbudget\b`,
		`\bspecified (?:\w+ )?api usage limit`, `\bkey limit exceeded`, `(?:消费|支出|预算).{0,6}(?:上限|限额)`,
	)
	// capReached tells a spend cap that stopped the request from one that the text offers as a way to go on.
	capReached   = text.Pattern(usedUp+` (?:[\w'$.]+ ){0,3}`+moneyCap, moneyCap+` (?:[\w'$]+ ){0,7}`+usedUp+`\b`)
	mentionedCap = text.Pattern(moneyCap)
	monthly      = text.Pattern(`\bmonth`, `\bapi usage limit`)
	// extraUsage is the cause of a failure; a window's text may only offer it as a way to go on.
	extraUsage = text.Pattern(
		`\b(?:out of|no|requires?|needs?|uses?|from|as|for|exhausted) (?:your )?(?:extra usage|usage credits)`,
		`\b(?:extra usage|usage credits?) (?:is |are )?(?:required|needed|not|disabled|exhausted|limit|balance)`, `\bcredits required`,
	)
	offersExtraUsage = text.Pattern(`\bextra usage\b`)
	billing          = text.Pattern(
		`\binsufficient (?:\w+ )?(?:balance|credits?|funds)`, `\b(?:balance|credits?) (?:\w+ ){0,2}(?:too low|insufficient|exhausted|depleted)`,
		`\b(?:out of|no|not enough|requires more|used all(?: \w+)?) (?:remaining |prepaid )?(?:credits|funds|balance)`,
		`\bpayment (?:is )?(?:required|failed|method|overdue)`, `\b(?:past due|arrear\w*|unpaid|usage not included|deactivated workspace)`,
		`\b(?:subscription|plan|package|trial) (?:has |is )?(?:expired|ended|inactive)`, `\bbilling (?:is )?(?:not|disabled|error|issue)`,
		`余额不足|餘額不足|欠费|请充值|(?:套餐|订阅).{0,8}(?:到期|过期)`,
	)
	// notInPlan is a model or a feature that the plan lacks, whatever the text says of limits besides.
	notInPlan = text.Pattern(`(?:\bnot |n't |\bun)(?:available|included|supported|offered) (?:on|in|with|for|under) (?:[\w.']+ ){0,5}(?:plan|tier|subscription)\b`,
		`\b(?:plan|tier|subscription) (?:does not|doesn't) (?:include|support|offer|cover|have access)`)
	// ownLimitReached is said of the user's allowance, and so makes what the plan lacks an aside.
	ownLimitReached = text.Pattern(usedUp+` your (?:[\w.']+ ){0,4}`+allowance, `\busage limit (?:\w+ ){0,2}`+usedUp)
	// noAllowance is a quota of zero, which no reset refills: the plan does not include the model.
	noAllowance = text.Pattern(`\bmetric: \S+(?: \w+)*, limit: 0(?:$|[^\d.]|\.(?:$|\D))`, `\blimit:? 0, (?:used|requested)\b`, `\bzero quota\b`,
		allowance+`(?::|`+near+`\b(?:is|of)) 0 (?:requests|tokens) (?:per|a)\b`)
	// The figures of a refusal, as in "Limit 10000, Requested 21879".
	statedLimit   = text.Pattern(`\blimit:? ?(\d+(?:,\d{3})*)`)
	statedRequest = text.Pattern(`\brequested:? ?~?(\d+(?:,\d{3})*)\b`)
	// checkYourPlan is OpenAI's wording for an empty balance. Google and Alibaba use it for their rate limits.
	checkYourPlan   = text.Pattern(`\bplan and billing`, `\binsufficient (?:\w+ )?quota`, `\bincrease your quota limit`)
	rateLimitVendor = text.Pattern(`(?i)google|gemini|vertex|alibaba|qwen|dashscope`)
	rateLimitLink   = text.Pattern(`https?://\S*(?:rate|token)[-_]limit`)
	// planBalance is an allowance that its vendor words like money.
	planBalance = text.Pattern(`\b(?:usage|plan|subscription) balance (?:\w+ ){0,2}(?:exhausted|depleted|used up)`)
	// briefLimit is the reason that Google gives beside a throttle that it words like a window.
	briefLimit = text.Pattern(`"ratelimit exceeded"`, `\breset after 0s`)
	// Vertex AI counts its quotas "per base model" by the minute, whether or not their names say so.
	perMinute = text.Pattern(`(?:\bper |/)(?:min|minute|sec|second)\b`, `\bper (?:\d{1,3} seconds|base model)\b`, `\b(?:requests?|tokens?|calls?) (?:a|each|every) (?:minute|second)\b`,
		`\b(?:[io]?tpm|rpm|rps|qps|qpm)\b`, `每分钟|每分鐘|每秒`)
	// crowding is a throttle that is worded like a quota.
	crowding = text.Pattern(`\bconcurren`, `\bsimultaneous`, `\b(?:increased|requests) too (?:quickly|fast)`, `\busage allocated quota`, `\btoo many tokens, please wait`,
		`^throttling`, `并发|並發|频率|速率|过于频繁`)
	tooLong = text.Pattern(
		`\bcontext (?:window|length|size|limit)`, `\b(?:prompt|input|request|payload|conversation|message)s? (?:entity )?(?:is |was )?too (?:long|large)`,
		`\b(?:prompt|input)`+near+`exceed`+near+`(?:max|limit|length)`, `\bmax(?:imum)? (?:allowed )?(?:prompt|input) (?:length|tokens)`,
		`\breduce the length`, `\btoo many (?:input )?tokens`, `\btoken limit exceeded`, `\bmodel token limit`, `\brange of input length`,
		status(`413`), `上下文.{0,12}(?:超|过长)|(?:输入|prompt).{0,6}(?:过长|超长)`,
	)
	window = text.Pattern(
		`\busage (?:limit|cap|quota)`, `\b(?:account|plan|subscription|membership)(?:'s)? (?:\w+ )?ratelimit`, `\b(?:user|your) global ratelimit`,
		`\busage (?:is |has been )?(?:exhausted|used up)`, `\bused (?:up|all) (?:\w+ ){0,4}usage\b`, `\bno (?:remaining )?quota\b`,
		`\b(?:hit|reached|exceeded|exhausted|used up|used all of) your (?:[\w.']+ ){0,4}(?:limit|allowance|capacity)\b`,
		`\b(?:quota|allowance)`+near+usedUp, usedUp+` (?:[\w.']+ ){0,4}(?:quota|allowance)`,
		`\b(?:plan|free|message|subscription|model) limit`, `\blimit (?:is )?exhausted`, `\bout of (?:\w+ )?(?:usage|messages)`,
		`\b(?:quota|allowance)s? (?:will (?:be )?)?(?:reset|refresh|renew)`, `\bcode (?:1308|1310|2056)\b`,
		`使用.{0,20}上限|(?:额度|額度|配额|配額|限额).{0,8}(?:用完|用尽|耗尽|用盡|不足)|(?:限额|额度|配额).{0,40}(?:重置|恢复|刷新)`,
	)
	// otherQuota is a limit on something that time does not give back.
	otherQuota = text.Pattern(`\b(?:disk|storage|file|upload|image|attachment)s? (?:size )?(?:quota|limit)`, `\blimit of [\d,]+ \w+ per (?:request|message|file)`)
	// someLimit is a window only when nothing calls it a throttle.
	someLimit    = text.Pattern(`\blimits? (?:will (?:be )?)?(?:reset|refresh|renew)`, `\blimit (?:reached|exceeded)\W+resets?\b`)
	anyLimit     = text.Pattern(allowance, `\b`+usedUp+`\b`, `\btoo many\b`)
	unpaid       = text.Pattern(status(`402`), `^to use .{0,40}, upgrade`)
	unauthorized = text.Pattern(status(`401`))
	overloaded   = text.Pattern(
		`overload`, status(`529`), `\b(?:at|over|no|insufficient) capacity`, `\bcapacity (?:exhausted|exceeded|constraints)`,
		`\bhigh (?:demand|load|traffic)`, `\b(?:servers?|service|model|system|engine) (?:\w+ ){0,2}busy`, `过载|繁忙|访问量过大|负载`,
	)
	throttle = text.Pattern(`ratelimit`, `\btoo many requests`, `\bthrottl`, `\bslow down`, `\blimiting requests`, `\bresource (?:has been )?exhausted`,
		status(`429`), `限流|请求过多`)
	serverStatus = text.Pattern(status(`5\d\d`))
	clientStatus = text.Pattern(status(`4(?:0[0-79]|[1-9]\d)`))
	// The wordings of Node, Bun, the vendors' SDKs and the hosts' own stream readers.
	network = text.Pattern(
		`\bfetch failed`, `\bfailed to fetch`, `\bnetwork\b`, `\bweb ?socket`, `\bsocket\b`, `\bgetaddrinfo`, `\bdns\b`, `\bund err `,
		`\be(?:conn\w+|timed?out|pipe|notfound|ai again|net(?:unreach|down|reset)|host(?:unreach|down)|addrnotavail)\b`,
		`\bconnection\b`+near+`\b(?:error|refused|reset|lost|closed|failed|failure|aborted|dropped|ended|terminated|interrupted)`,
		`\b(?:unable to|could not|couldn't|cannot|can't|failed to) (?:connect|resolve|reach)`, `\btypo in the url`, `\bother side closed`,
		`\btimed? ?outs?\b`, `(?:^|: )terminated\b`, `\bpremature close`, `\b(?:tls|ssl) `, `\bcertificate\b`, `\bhttp/?2 `, `\bno route to host`,
		`\bstream (?:\w+ ){0,2}(?:stalled|ended|closed|disconnected|interrupted|canceled|failed)`, `\bended without`, `\bunexpected eof`,
		`\berror sending request`, `\brequest to .{0,80}failed, reason`, `网络|超时|连接失败`,
	)
	auth = text.Pattern(
		status(`403`), `\bunauthori[sz]ed`, `\bauthenticat`, `\bunauthenticated`, `\bforbidden`, `\bpermission (?:denied|error)`, `\bapi key\b`,
		`\binvalid (?:\w+ )?(?:grant|token|credentials?)`, `\b(?:token|login|credentials?)`+near+`(?:expired|revoked|invalid)`, `\bo ?auth\b`,
		`\brefresh (?:\w+ )?token`, `\b(?:log|sign) ?in again`, `\bnot (?:logged|signed) in`, `/login\b`, `鉴权|认证|身份验证|令牌`,
	)
	server = text.Pattern(
		`\b(?:server|internal|internal service|upstream) (?:error|exception)`, `\bbad gateway`, `\b(?:service|provider|temporarily) (?:is )?unavailable`,
		`\bupstream\b`, `\bprovider returned (?:an )?error`, `(?:"|\()api error(?:"|\))`, `\bretry your request`, `\bserver had an error`, `内部错误|服务不可用`,
	)
	// A host words this itself when a provider asks for a longer wait than it will sit through.
	requestedWait = text.Pattern(`\b(?:server|provider) requested \d`)
)

// clues are what a failure's kind is told from.
type clues struct {
	words string // as wordsOf spells them
	// statesReset is whether the provider's own words give a time for the limit to lift, and resetsLater that it has not come yet.
	statesReset, resetsLater bool
	// liftsSoon and liftsLate compare the wait that is asked for with shortWait.
	liftsSoon, liftsLate bool
	// showsFullWindow is set when the response's headers give a window as used up.
	showsFullWindow bool
	// rateLimitVendor is set where checkYourPlan means a rate limit.
	rateLimitVendor bool
}

func (c clues) has(pattern func() *regexp.Regexp) bool { return pattern().MatchString(c.words) }

// kind lets figures and stated times outrank the wording.
func (c clues) kind() Kind {
	worded := c.kindByWording()
	isRateLimit := (worded == Throttle || worded == PerMinute) && !c.has(deniesWindow)
	switch {
	case c.has(notInPlan) && (c.has(noAllowance) || !worded.Incurable() && !c.has(namedWindow) && !c.has(ownLimitReached)):
		return Other
	case c.exceedsWholeLimit():
		return Context
	case worded.Incurable() && c.showsFullWindow,
		isRateLimit && (c.resetsLater || c.liftsLate),
		(worded == Auth || worded == Other) && c.resetsLater && c.has(anyLimit):
		return Window
	}
	return worded
}

// exceedsWholeLimit reports a request that is larger than all that its limit ever allows.
func (c clues) exceedsWholeLimit() bool {
	figure := func(pattern func() *regexp.Regexp) (n int) {
		if match := pattern().FindStringSubmatch(c.words); match != nil {
			n, _ = strconv.Atoi(strings.ReplaceAll(match[1], ",", ""))
		}
		return n
	}
	// Beside a reset, what was requested is the window's total.
	return !c.statesReset && figure(statedLimit) > 0 && figure(statedRequest) > figure(statedLimit)
}

// kindByWording takes the first kind that fits, so specific causes come before the wordings that they share.
func (c clues) kindByWording() Kind {
	if c.has(window) && !c.has(capReached) {
		c.words = mentionedCap().ReplaceAllString(c.words, "")
	}
	has, statesReset := c.has, c.statesReset
	switch {
	case has(noAllowance):
		return Billing
	case has(perMinute) && !has(namedWindow) && !c.liftsLate && !has(deniesWindow):
		return PerMinute
	case has(briefLimit) && c.liftsSoon && !has(namedWindow):
		return Throttle
	// A plan's window may end before anyone pays, whatever the text says of money besides.
	case statesReset && has(namedWindow) && !has(adminCap):
		return Window
	case has(spendCap) && (!statesReset || has(monthly)):
		return SpendCap
	case has(adminCap):
		return AdminCap
	case statesReset && (has(extraUsage) || has(billing) || has(checkYourPlan) && !c.liftsSoon || has(spendCap)):
		return Window
	case has(extraUsage):
		return ExtraUsage
	case has(deniesWindow):
		return Throttle
	case has(namedWindow):
		return Window
	case has(perMinute):
		return PerMinute
	case has(checkYourPlan) && c.rateLimitVendor && !c.liftsLate && !has(billing), has(checkYourPlan) && c.liftsSoon:
		return PerMinute
	case has(planBalance), has(checkYourPlan) && c.rateLimitVendor && c.liftsLate:
		return Window
	case has(billing) || has(checkYourPlan):
		return Billing
	case has(crowding):
		return Throttle
	case has(tooLong):
		return Context
	case has(window) && (statesReset || !has(otherQuota)):
		return Window
	case has(offersExtraUsage) && !has(someLimit):
		return ExtraUsage
	case has(unpaid):
		return Billing
	case has(unauthorized):
		return Auth
	case has(overloaded):
		return Overloaded
	case has(throttle):
		return Throttle
	case has(someLimit):
		return Window
	case has(serverStatus):
		return Server
	// Before Auth, since refreshing a token is the first thing to fail when the network is down.
	case has(network) && !has(clientStatus):
		return Network
	case has(auth):
		return Auth
	case has(server) && !has(clientStatus):
		return Server
	case has(requestedWait):
		return Throttle
	}
	return Other
}
