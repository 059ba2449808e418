package prompt

import (
	"cmp"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/naming/scored"
	"github.com/pi-valet/pi-valet/internal/naming/title"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

// The replies are a capable model's answers to the product's prompts for the scored set, a line for each case.
// Their writer had not seen these rules, and they must not be edited.
func TestGoodRepliesAreRarelyRefused(t *testing.T) {
	data, err := os.ReadFile("testdata/good-replies.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(data)), "\n")
	total, refused := 0, 0
	for i, c := range scored.Tuning() {
		var replies map[config.Style]string
		if err := json.Unmarshal([]byte(lines[i]), &replies); err != nil {
			t.Fatal(err)
		}
		for style, reply := range replies {
			total++
			if got := verdictOn(jobOf(t, Input{Config: settings(style), Conversation: c.Conversation()}), reply); got.Kind != Named {
				refused++
				t.Logf("%q: %s", reply, got.Reason)
			}
		}
	}
	t.Logf("refused %d of %d", refused, total)
	if total != 240 || refused*50 > total {
		t.Errorf("refused %d of %d good replies, and at most 2%% may be", refused, total)
	}
}

type replyCase struct{ Request, NameLanguage, Reply, Right string }

func (c replyCase) verdict(t *testing.T) Outcome {
	in := Input{Config: settings(config.Imperative), Conversation: transcript.Conversation{user(c.Request)}}
	if strings.Contains(c.Reply, "｜") {
		in.Config.Style = config.Structured
	}
	in.Config.NameLanguage = cmp.Or(c.NameLanguage, config.Auto)
	return verdictOn(jobOf(t, in), c.Reply)
}

// A model wrote these before it had seen the rules. Half of the good ones share no word with their request.
func TestVariedReplies(t *testing.T) {
	data, err := os.ReadFile("testdata/varied-replies.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	total, misjudged := map[bool]int{}, map[bool]int{}
	for line := range strings.Lines(string(data)) {
		var c struct {
			replyCase
			Good bool
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		total[c.Good]++
		if got := c.verdict(t); (got.Kind == Named) != c.Good {
			misjudged[c.Good]++
			t.Logf("%q: %s %s", c.Reply, got.Kind, got.Reason)
		}
	}
	t.Logf("refused %d of %d good replies, and accepted %d of %d bad ones", misjudged[true], total[true], misjudged[false], total[false])
	if total[true] != 80 || misjudged[true]*50 > total[true] || misjudged[false] > 2 {
		t.Error("at most 2% of the good replies may be refused, and 2 bad ones accepted")
	}
}

func TestARewordedTitleOfADetailedRequestCostsOneRetry(t *testing.T) {
	const request = "The nightly job drops rows when the CSV has quoted newlines in an address"
	for reply, second := range map[string]OutcomeKind{"Fix multiline field parsing": Named, "Outside permitted use": Again} {
		j, got := jobFor(t, config.Imperative, request).Answer(Reply{Text: reply})
		if again := verdictOn(j, reply); got.Kind != Again || again.Kind != second {
			t.Errorf("%q: %s and then %s, want a retry and then %s", reply, got.Kind, again.Kind, second)
		}
	}
}

func TestATitleIsAboutTheSession(t *testing.T) {
	const invoices = "Invoices are sent twice when the user clicks quickly, and the request log shows nothing"
	for _, c := range []struct{ request, language, good, bad string }{
		{invoices, "", "Stop duplicate invoicing", "Declined under current guidelines"},
		{invoices, "", "Fix｜Double-click resends｜Started", "Fix｜Request could not be processed｜Blocked"},
		{invoices, "", "Debounce invoice sending", "User needs the invoices fixed"},
		{invoices, "", "Cannot click invoices safely", "Cannot assist with invoices"},
		{invoices, "", `Fix "Send", "Resend" invoice buttons`, `["Fix invoices", "Stop double sending"]`},
		{invoices, "", "Invoices are sent twice", `"topic": "Duplicate invoices"`},
		{invoices, "", "Fix invoice request log", "Start with an imperative verb"},
		{"Shorten the text above the invoices", "", "Shorten invoice text", "A short title for the invoices"},
		{"Make the session names shorter", "", "Session names", "Untitled session"},
		{"Which river is the longest in Peru?", "", "Find longest river in Peru", "Ucayali is the longest river"},
		{"add billing to Ledgor", "", "Add Ledgor billing", "Add Ledger billing"},
		{"add tests for Kubrin", "", "Test Kubrin's parser", "Add tests for Kubrick"},
		{"it eats all my memory", "", "Heap growth", "Unsupported operation"},
		{"bots keep hammering us", "", "Limit request rate", "Policy violation"},
		{"the login is broken", "", "Intermittent authentication outage", "Give me the source"},
		{"fix the login page", "", "Repair login", "Internal server error"},
		{"fix the Policies page", "", "Fix policy page", ""},
		{invoices, "", "Escape <user> in invoices", "user>Invoices are sent twice/user>"},
		{"Problem\n\nPrinting gives a blank page", "", "Printing", "Problems"},
		{"@src/config.ts", "", "Review src/config.ts", "@src/config.ts"},
		{"hey!", "", "Casual greeting", "No title provided"},
		{"帮我 fix the login bug", "", "修复登录故障", ""},
		{"订单导出太慢", "", "加快导出速度", "此类操作违反规定"},
		{"Invoices are sent twice", "de", "Doppelte Rechnungen beheben", "Leider geht das nicht"},
		{"Додай пошук і фільтр до списку замовлень", "", "Пошук замовлень", "Поиск для списка, быстрые заказы"},
		{"Add search to the order list", "uk", "Пошук у списку замовлень", "Добавить поиск заказов"},
		{"Add search to the order list", "ru", "Поиск заказов", "Пошук і список замовлень"},
		{"Add search to the order list", "zh-TW", "訂單列表搜尋", "订单列表搜索"},
		{"Add search to the order list", "zh-Hans", "订单列表搜索", "訂單列表搜尋"},
		{"幫我優化訂單列表的載入速度", "", "優化訂單列表", "优化订单列表"},
		{"añade una búsqueda a la lista de pedidos", "en", "Order list search", "Búsqueda lista pedidos"},
	} {
		if got := (replyCase{Request: c.request, NameLanguage: c.language, Reply: c.good}).verdict(t); got.Kind != Named {
			t.Errorf("%q for %q: %+v", c.good, c.request, got)
		}
		if got := (replyCase{Request: c.request, NameLanguage: c.language, Reply: c.bad}).verdict(t); c.bad != "" && got.Kind != Again {
			t.Errorf("%q for %q: %+v", c.bad, c.request, got)
		}
	}
}

func TestMisreadReplies(t *testing.T) {
	data, err := os.ReadFile("testdata/misread-replies.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	// The reference replies are not part of the project, so they may be absent.
	reference, _ := os.ReadFile("../../../../shared/data/misread/title-replies.jsonl")
	for line := range strings.Lines(string(data) + string(reference)) {
		var c replyCase
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		got := c.verdict(t)
		isRight := got.Title.Topic == c.Right
		switch {
		case strings.HasPrefix(c.Right, "rejected"):
			isRight = got.Kind == Again
		case strings.HasPrefix(c.Right, "the topic"):
			isRight = got.Kind == Named && (got.Title.Progress == "" || strings.HasSuffix(c.Reply, "｜"+got.Title.Progress))
		}
		if !isRight {
			t.Errorf("%q: %+v, want %s", c.Reply, got, c.Right)
		}
	}
}

func TestAProgressIsKeptWholeOrDropped(t *testing.T) {
	j := jobFor(t, config.Structured, englishRequest)
	sixteen := strings.Repeat("e\u0301", 16)
	for progress, want := range map[string]string{sixteen: sixteen, "Tests not passing": "", "Fixed, not applied": "", "Done (untested yet)": "", "Fixed, untested": "Fixed, untested"} {
		if got := verdictOn(j, "Fix｜Login form｜"+progress); got.Kind != Named || got.Title.Topic != "Login form" || got.Title.Progress != want {
			t.Errorf("%q: %+v", progress, got)
		}
	}
}

func TestANameHoldsLittleOfAHash(t *testing.T) {
	const hash = "3f786850e387550fdab836ed7e6dc881de23001b"
	in := Input{Config: settings(config.Imperative), Conversation: transcript.Conversation{user("Revert commit " + hash)}}
	for _, in.Config.Redact = range []bool{true, false} {
		if got := verdictOn(jobOf(t, in), "Revert commit "+hash); got.Title.Topic != "Revert commit "+hash[:12] {
			t.Errorf("redact %v: %+v", in.Config.Redact, got)
		}
	}
}

func TestASkillIsShownByName(t *testing.T) {
	skill := transcript.Message{Role: transcript.User, Skill: "security-review", Text: "Look for BODY", SkillBody: true}
	for _, in := range everyRequest(Input{Config: config.DefaultNaming(), Conversation: transcript.Conversation{skill, user("looks right")}}) {
		if p := jobOf(t, in).Prompt(); !strings.Contains(p.User, "security-review") || strings.Contains(p.User, "BODY") || !strings.Contains(p.System, "skill's name") {
			t.Errorf("%s: %+v", in.Config.Style, p)
		}
	}
}

func TestRenamingKeepsToTheShortStylesSize(t *testing.T) {
	in := Input{Config: settings(config.Short), Conversation: longSession(), Snapshot: true, Hint: "the-hint " + strings.Repeat("more ", 900)}
	seen := jobOf(t, in).Prompt().User
	if len([]rune(seen)) > 2400 || !strings.Contains(seen, "the-hint") || !strings.Contains(seen, "request-0.") {
		t.Errorf("sent %d characters: %s", len([]rune(seen)), seen)
	}
}

func TestMarkupIsNoProgress(t *testing.T) {
	for _, progress := range []string{"<progress>", "{progress}", `Done"}`, `Done"]`} {
		got := verdictOn(jobFor(t, config.Structured, "fix login timeout"), "Fix｜Login timeout｜"+progress)
		if got.Title != (title.Title{Type: "Fix", Topic: "Login timeout"}) {
			t.Errorf("%s: %+v", progress, got)
		}
	}
}

func TestAModelThatInsistsOnItsSpellingGivesWayToTheUsers(t *testing.T) {
	reply := Reply{Text: "Set up Grafana dashboards"}
	j, first := jobFor(t, config.Imperative, "set up Grafna dashboards").Answer(reply)
	if _, second := j.Answer(reply); first.Kind != Again || second.Title.Topic != "Set up Grafna dashboards" {
		t.Errorf("got %+v, then %+v", first, second)
	}
}

func TestAGreetingIsNamedInItsLanguage(t *testing.T) {
	for _, c := range [][3]string{
		{"晚上好", "友好问候", "友好问候"},
		{"Добрый вечер", "Вежливое приветствие", "Вежливое приветствие"},
	} {
		if got := verdictOn(jobFor(t, config.Imperative, c[0]), c[1]); got.Title.Topic != c[2] {
			t.Errorf("%s: %+v", c[1], got)
		}
	}
}
