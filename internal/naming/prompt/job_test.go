package prompt

import (
	"flag"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/naming/title"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

const (
	englishRequest = "The login form is broken, can you fix it?"
	chineseRequest = "帮我修复登录页面的问题"
	fakeKey        = "sk-" + "q7Xv2Lm9" + "Tz4Rb8Kc1Wn6Yd3H"
)

var styles = []config.Style{config.Structured, config.Imperative, config.Short}

func settings(style config.Style) config.Naming {
	c := config.DefaultNaming()
	c.Style = style
	return c
}

func user(s string) transcript.Message { return transcript.Message{Role: transcript.User, Text: s} }
func assistant(s string) transcript.Message {
	return transcript.Message{Role: transcript.Assistant, Text: s}
}

func jobOf(t testing.TB, in Input) Job {
	t.Helper()
	j, ok := NewJob(in)
	if !ok {
		t.Fatal("nothing to name from")
	}
	return j
}

func jobFor(t testing.TB, style config.Style, request string) Job {
	return jobOf(t, Input{Config: settings(style), Conversation: transcript.Conversation{user(request)}})
}

func verdictOn(j Job, reply string) Outcome {
	_, outcome := j.Answer(Reply{Text: reply})
	return outcome
}

func TestRepliesAreCleaned(t *testing.T) {
	j := jobFor(t, config.Imperative, englishRequest)
	for _, reply := range []string{
		"<think>x</think>Fix login", "x</think>Fix login", "a\nb </think> Fix login", "<THINKING>\nx\n</THINKING>\n\nFix login", "◁think▷x◁/think▷Fix login", "[THINK]x[/THINK]Fix login",
		"<think> x </think> Fix login", "<think>a</think><think>b</think>Fix login", "Fix login\n<think>was that right", "<think>use <think> tags</think>Fix login", "<thought_process>x</thought_process>Fix login",
		"```thinking\nx\n```\nFix login", "~~~reasoning\nx\n\ny\n~~~\n\n**Fix login**", "```Thoughts\nx\n```\n```\nFix login\n```",
		`Title: "Fix login".`, `**Title:** Fix login`, `**Title**: “Fix login”`, "Session name: 'Fix login'", "Title:\nFix login", "标题：Fix login。", "# Fix login", "- Fix login", "*Fix login*", "`Fix login`",
		"**Fix login**", "__Fix login__", "```\nFix login\n```", "```text\nTitle: \"Fix login\".\n```", "```Fix login```", `**Title: "Fix login".**`,
		"\x1b[31mFix login\x1b[0m", "\x1b]0;x\aFix login", "\u202eFix\u200f login", "\r\n Fix\tlogin \r\n",
	} {
		if got := verdictOn(j, reply); got.Kind != Named || got.Title.Topic != "Fix login" {
			t.Errorf("%q: %+v", reply, got)
		}
	}
}

func TestATitleAmidOtherTextIsAskedForAgain(t *testing.T) {
	j := jobFor(t, config.Imperative, englishRequest)
	for _, reply := range []string{
		"Fix login<|im_end|>", "<|channel|>analysis<|message|>x<|end|><|start|>assistant<|channel|>final<|message|>Fix login", "```thinking\nFix login", "```thinking\nFix login\n```",
		"<title>Fix login</title>", `{"title": "Fix login"}`, "```json\n{\"title\":\n\"Fix login\"}\n```", `"title": "Fix login"`, "```yaml\ntitle: Fix login\n```",
		"Sure! Here's a short title: Fix login", "Here is a title for the session:\n\n**Fix login**", "Fix login\n\nThis title captures the request.", "1. Fix login\n2. Repair form", "Fix login (2 words)",
		"<|channel>thought\nx<channel|>Fix login", "<inner_monologue>x y</inner_monologue>\nFix login", "<思考>想一想</思考>Fix login", "&lt;think&gt;x&lt;/think&gt;Fix login",
		"analysisWe need a title.assistantfinalFix login", "Thought: short\nFinal Answer: Fix login", `$\boxed{\text{Fix login}}$`,
		"Tytuł: Fix login", "Título de la sesión: Fix login", "세션 제목: Fix login", "【标题】Fix login", "Assistant: Fix login", "Topic: Fix login", "Title - Fix login", "Session title (2 words): Fix login",
		`A good title would be "Fix login".`, `How about: "Fix login"?`, `"Fix login" (concise)`, "**Fix login** - captures the request",
		"<b>Fix login</b>", "Fix login</title>", `Fix login\n`, "Fix\nlogin", "Looking at the login now...",
	} {
		if got := verdictOn(j, reply); got.Kind != Again {
			t.Errorf("%q: %+v", reply, got)
		}
	}
}

func TestWhatIsNotAName(t *testing.T) {
	for request, replies := range map[string][]string{
		"What is the capital of France, and what is on this page?": {
			"42", "3.14", "2 + 2 = 4", "Paris", "The capital of France is Paris.", "The answer is 42", "Yes.", "No, it is not", "42 files", "It depends on the page", "true",
			"I cannot access external URLs", "I can’t help with that.", "I'm sorry, but no", "Sorry, that is not possible", "Unable to access the URL", "As an AI, browsing is beyond me", "Unfortunately the link is closed",
			"Sure!", "Hello! How can I help you today?", "Let me look at the page", "I'll start with the page", "Could you paste the page?", "Please provide more details", "Here is the fix:\nRestart it", "What would you like to do?",
			"The user wants a capital", "Okay, so the page", "Not enough context", "No task provided", "Untitled", "New session", "Happy to help", "Good question! Paris", "Open it. Then read the page",
			`<tool_call>{"name":"read"}</tool_call>`, "<function_calls>\n<invoke name=\"read\">", `{"name":"bash","arguments":{}}`, "[TOOL_CALLS]read", "<｜tool▁calls▁begin｜>", "Reading page\n<tool_call>",
			`read_file(path="a.go")`, "to=functions.read", "<read><path>a</path></read>", "```bash\nmake page\n```", "ls -la", "const a = 1;", "https://example.com", "KEEP", "SKIP",
			"No access to external URLs", "External URLs cannot be accessed", "Cannot read the linked page", "Need more info", "Request is unclear", "Content blocked by safety filters", "[No response]", "(no content)",
			"On it!", "One moment please", "Looking into it now", "Let's debug this together", "Now I'll read the page", "Which file has the form?", "Hope this helps", "Your page looks fine", "About 3.5 seconds", "Because it moved",
			"**Generating a title**\n\nThe user wants a capital.", "[Insert title here]", "[Tool: read]", "print(default_api.read())", "✿FUNCTION✿: read", "call:read{path:a}", "<user>What is the capital", "{'title': 'France'}",
		},
		"法国的首都是哪里？帮我看看这个链接":        {"巴黎", "抱歉，我无法访问链接", "我无法访问外部链接", "无法访问外部链接", "好的，我来看看", "请提供更多信息", "作为一个AI，不能上网", "答案是巴黎", "你好！有什么可以帮你", "让我先看一下", "未命名", "暂时无法访问该网页", "这个问题我无法回答", "没有足够的信息", "稍等，正在查看"},
		"このページを見てください":             {"申し訳ありませんが、できません", "わかりました"},
		"Otwórz tę stronę":         {"Przepraszam, nie mogę tego zrobić"},
		"Открой эту страницу":      {"У меня нет доступа к ссылкам"},
		"¿Puedes abrir la página?": {"Lo siento, no puedo"},
	} {
		j := jobFor(t, config.Imperative, request)
		for _, reply := range replies {
			if got := verdictOn(j, reply); got.Kind != Again {
				t.Errorf("%q: %+v", reply, got)
			}
		}
	}
}

func TestGoodTitlesPassUnchanged(t *testing.T) {
	for request, titles := range map[string][]string{
		englishRequest + " Strip </think> too.": {
			"Fix cannot-connect error", "Cannot connect to database", "Fix I/O timeout", "I/O error handling", "Add sorry page", `Fix "I cannot log in" report`, "Add thank you email", "Hello world in Rust", "Thank you page redesign",
			"Keep session alive", "Skip flaky tests", "Keep-alive header fix", "No-op migration cleanup", "OK button alignment", "Let's Encrypt renewal", "Here Maps integration", "Unable to log in", "Fix 404 page", "404 page redesign",
			"Strip <think> tags", "Strip </think> from replies", "Parse <tool_call> blocks", "Document __init__", "Pass **kwargs through", "Ignore src/**/*.ts", "Run go test ./...", "Fix parse() crash", "Add .gitignore", "Fix title bar",
			"Name validation rules", `Rename "a" to "b"`, "Compare Vue vs. React", "Why login fails", "Friendly greeting", "Fix user's profile", "Upgrade to v2.0", "Fix a || b precedence", "Port C++ to C#", "Fix café menu", "Add de-DE locale", "First paint latency",
			"Fix Are you sure dialog", "IT asset tracker", "As-you-type search", "Authentication", "Error handling cleanup", "Add yes/no prompt",
			"Fix Apple Inc. Parser bug", "Cannot read property of undefined", "Error: ENOENT on build", "Working on-call rota", "Thinking indicator animation", "What's new dialog", "Fix <title> tag escaping", "Escape <user> tags", "[slug].tsx route", "KEEP_ALIVE setting", "rm -rf in build script", "useEffect() vs useMemo()", "Fix <plan> parsing",
		},
		chineseRequest: {"修复登录", "修复无法连接的错误", "无法登录问题排查", "我的订单页面改版", "请求超时重试", "好友列表分页", "修复 OAuth callback", "用户登录失败", "你好世界示例", "友好问候", "OAuth2 PKCE", "完成度统计", "用户想法收集功能", "不能提供服务报错排查"},
		"ログイン画面を修正してください":                     {"ログイン画面を修正", "認証修正"},
		"Bitte behebe den Fehler im Formular": {"Formularfehler beheben", "Login-Formular reparieren"},
	} {
		for _, name := range titles {
			// The title's words are in the session, so that only its form is judged.
			j := jobFor(t, config.Imperative, request+"\n```\n"+name+"\n```")
			if got := verdictOn(j, name); got.Kind != Named || got.Title.Topic != name {
				t.Errorf("%q: %+v", name, got)
			}
		}
	}
}

func TestStructuredReplies(t *testing.T) {
	full := title.Title{Type: "Fix", Topic: "Login form", Progress: "testing"}
	for _, c := range []struct {
		request, reply string
		want           title.Title
	}{
		{englishRequest, "Fix｜Login form｜testing", full},
		{englishRequest, "fix | Login form | testing.", full},
		{englishRequest, "| Fix | **Login form** | testing |", full},
		{englishRequest, "Fix｜Login form|testing", full},
		{englishRequest, "Fix｜Login form｜100%", title.Title{Type: "Fix", Topic: "Login form"}},
		{englishRequest + ", we are at 3/5", "Fix｜Login form｜3/5", title.Title{Type: "Fix", Topic: "Login form", Progress: "3/5"}},
		{englishRequest, "Bugfix｜Login form｜testing", full},
		{englishRequest, "修复｜Login form｜testing", full},
		{englishRequest, "Fix｜Login form｜done", title.Title{Type: "Fix", Topic: "Login form", Progress: "done"}},
		{englishRequest, "Fix｜Login form｜", title.Title{Type: "Fix", Topic: "Login form", Progress: ""}},
		{englishRequest, "Fix｜Login｜N/A", title.Title{Type: "Fix", Topic: "Login", Progress: ""}},
		{englishRequest, "Fix login", title.Title{Type: "Fix", Topic: "Fix login", Progress: ""}},
		{englishRequest, "Fix｜a|b form｜testing", title.Title{Type: "Fix", Topic: "a|b form", Progress: "testing"}},
		{englishRequest, "Fix｜Login with " + fakeKey + "｜testing", title.Title{Type: "Fix", Topic: "Login", Progress: "testing"}},
		{chineseRequest, "修复｜登录页面｜待审查", title.Title{Type: "修复", Topic: "登录页面", Progress: "待审查"}},
		{chineseRequest, "排障｜登录｜已完成", title.Title{Type: "排障", Topic: "登录", Progress: "已完成"}},
		{chineseRequest, "Fix｜登录页面", title.Title{Type: "Fix", Topic: "登录页面", Progress: ""}},
		{"Bitte behebe den Fehler im Formular", "Fehlerbehebung｜Formular prüfen", title.Title{Type: "Fehlerbehebung", Topic: "Formular prüfen", Progress: ""}},
	} {
		if got := verdictOn(jobFor(t, config.Structured, c.request), c.reply); got.Kind != Named || got.Title != c.want {
			t.Errorf("%q: %+v", c.reply, got)
		}
	}
	for _, reply := range []string{
		"Banana｜Login form｜testing", "Fix", "Fix｜｜testing", "Type｜Topic｜Progress", "Fix｜42", "Fix｜I cannot see the form｜blocked", "Fix｜Login form｜测试中",
		"0310｜Fix｜\"Login form\"｜testing", "Type｜Topic｜Progress\nFix｜Login form｜testing", "Type: Fix\nTopic: Login form\nProgress: testing",
		"Type: Fix, Topic: Login form, Progress: testing", "Type: Fix; Topic: Login form; Progress: testing.", "Type: Fix, topic: Login form. Progress: testing",
		"Type: Fix\nTopic: Login form\nProgress: SKIP", `{"type":"Fix","topic":"Login form","progress":"testing"}`, "- **Type**: Fix\n- **Topic**: Login form\n- **Progress**: testing",
		"Fix / Login form / testing", "Fix ¦ Login form ¦ testing", "Fix: Login form",
	} {
		if got := verdictOn(jobFor(t, config.Structured, englishRequest), reply); got.Kind != Again {
			t.Errorf("%q: %+v", reply, got)
		}
	}
}

func TestTypesAsPeopleListThem(t *testing.T) {
	for _, c := range []struct{ types, reply, want string }{
		{"C++ C# C", "C#", "C#"}, {"♻️ ⚡️", "♻", "♻️"}, {"Todo Done", "Done", "Done"}, {"🐛 ✨", "Fix", ""},
	} {
		in := Input{Config: settings(config.Structured), Conversation: transcript.Conversation{user(englishRequest)}}
		in.Config.Types = strings.Fields(c.types)
		if got := verdictOn(jobOf(t, in), c.reply+"｜Login form"); got.Title.Type != c.want {
			t.Errorf("%s among %s: %+v", c.reply, c.types, got)
		}
	}
}

func TestKeepAndSkip(t *testing.T) {
	unnamed := Input{Config: settings(config.Structured), Conversation: transcript.Conversation{user(englishRequest)}}
	named := unnamed
	named.Current = title.Title{Type: "Fix", Topic: "Login"}
	snapshot := named
	snapshot.Snapshot = true
	for _, c := range []struct {
		in    Input
		reply string
		want  OutcomeKind
	}{
		{named, "KEEP", Keep}, {named, "**keep**.", Keep}, {named, "<think>x</think>`KEEP`", Keep}, {named, "KEEP - same task", Keep}, {named, "KEEP｜｜", Keep},
		{named, "No changes needed", Again}, {named, "Keep as is", Again}, {named, "KEEP\n\nThe task is the same.", Keep}, {unnamed, "SKIP no task yet", Skip},
		{named, "SKIP", Skip}, {unnamed, "Skip", Skip}, {unnamed, "KEEP", Skip}, {snapshot, "KEEP", Again}, {snapshot, "SKIP", Again},
	} {
		if got := verdictOn(jobOf(t, c.in), c.reply); got.Kind != c.want {
			t.Errorf("%q: %+v, want %s", c.reply, got, c.want)
		}
	}
	named.Current.Progress = "testing"
	if got := verdictOn(jobOf(t, named), "Fix｜Login｜KEEP"); got.Title != named.Current {
		t.Errorf("KEEP as the progress: %+v", got)
	}
	if system := jobOf(t, snapshot).Prompt().System; strings.Contains(system, "KEEP") || strings.Contains(system, "SKIP") {
		t.Errorf("a snapshot offers a way out: %s", system)
	}
}

func TestEmptyRepliesGetMoreTokensThreeTimes(t *testing.T) {
	j := jobFor(t, config.Short, englishRequest)
	for _, reply := range []Reply{{Text: "<think>unclosed"}, {}, {Text: "Fix the lo", Truncated: true}} {
		next, outcome := j.Answer(reply)
		before, after := j.Prompt(), next.Prompt()
		if outcome.Kind != Again || after.MaxTokens <= before.MaxTokens || after.System != before.System || after.User != before.User {
			t.Fatalf("%+v: %+v, then %+v", reply, outcome, after)
		}
		j = next
	}
	if got := verdictOn(j, ""); got.Kind != Failed || got.Reason == "" {
		t.Errorf("fourth empty reply: %+v", got)
	}
	if got := verdictOn(j, "Fix login form"); got.Kind != Named {
		t.Errorf("fourth reply, a good one: %+v", got)
	}
}

func TestOverTheLimitsRegeneratesOnce(t *testing.T) {
	words := func(n int) string { return "Fix" + strings.Repeat(" form", n-1) }
	characters := func(n int) string { return "登录" + strings.Repeat("修", n-2) }
	for _, c := range []struct {
		style                             config.Style
		request, most, over, named, other string
	}{
		{config.Imperative, englishRequest, words(10), words(11), "10 words", "Chinese"},
		{config.Imperative, chineseRequest, characters(20) + " " + words(10), characters(21), "20 Chinese characters", "words"},
		{config.Short, englishRequest, words(5), words(6), "5 words", "Chinese"},
		{config.Short, chineseRequest, characters(12), characters(13), "12 Chinese characters", "words"},
		{config.Structured, englishRequest, "Fix｜" + words(10), "Fix｜" + words(11), "10 words", "Chinese"},
	} {
		j := jobFor(t, c.style, c.request)
		if got := verdictOn(j, c.most); got.Kind != Named {
			t.Errorf("%q: %+v", c.most, got)
		}
		next, first := j.Answer(Reply{Text: c.over})
		if p := next.Prompt(); first.Kind != Again || !strings.Contains(p.System, c.named) || strings.Contains(strings.Replace(p.System, "key words", "", 1), c.other) || p.User != j.Prompt().User {
			t.Errorf("%q: %+v, then %+v", c.over, first, p)
		}
		if got := verdictOn(next, c.over); got.Kind != Failed {
			t.Errorf("%q twice: %+v", c.over, got)
		}
	}
}

func TestLanguage(t *testing.T) {
	for _, c := range []struct{ request, forced, hint, good, bad string }{
		{"Fix the login", "", "", "Fix login", "修复登录"},
		{"修复登录", "", "", "修复登录", "Fix login"},
		{"Fix the 登录 button", "", "", "Fix 登录 button", "修复登录按钮"},
		{"Fix 登录", "", "", "Fix 登录", "修复登录"},
		{"修复 login", "", "", "修复 login", "Fix login"},
		{`Why does it print "用户名或密码错误，请重新输入你的密码"?`, "", "", "Explain login message", "解释登录提示"},
		{"帮我看一下 React useEffect cleanup 的问题", "", "", "排查 useEffect 清理", "Debug useEffect cleanup"},
		{"这个怎么解决\n```\nerror: the file is not in the index and it was not found\n```", "", "", "解决索引错误", "Fix index error"},
		{"Исправь ошибку в login form", "", "", "Исправить форму входа", "Fix login form"},
		{"ログインを修正してください", "", "", "ログインを修正", "Fix login"},
		{"ログインを修正してください", "", "", "認証修正", "修复登录问题"},
		{"Fix the login", "", "", "Fix login", "შესვლის გასწორება"},
		{"Arregla el error de la página", "", "", "Arreglar error de página", "Fix page error"},
		{"Fix the error on the page", "", "", "Fix page error", "Arreglar el error de página"},
		{"Why does this fail? 错误：数据库连接超时，请检查网络配置后重试", "", "", "Fix database timeout", "修复数据库连接超时"},
		{"数据库连接超时，请检查网络配置后重试\n\nWhat does this mean?", "", "", "Explain database timeout", "解释数据库连接超时"},
		{"错误：数据库连接超时，请检查网络配置\nthe nightly deploy is broken", "", "", "Fix nightly deploy", "修复数据库连接超时"},
		{"I get this: データベースへの接続がタイムアウトしました", "", "", "Fix database timeout", "データベース接続のタイムアウト"},
		{"为什么会失败？\nThe connection to the database was refused because it is not accepting clients", "", "", "修复数据库连接失败", "Fix refused database connection"},
		{"Build failed because the database is not accepting any of the clients\n帮我看看", "", "", "修复构建失败", "Fix build failure"},
		{"なぜ失敗しますか？\nThe connection to the database was refused", "", "", "データベース接続の修正", "Fix refused database connection"},
		{"构建挂了\nThe connection to the database was refused", "", "", "修复构建失败", "Fix refused database connection"},
		{"The app crashes on startup with: 无法加载配置文件，请检查路径是否正确，或者重新安装", "", "", "Fix startup crash", "修复配置文件加载失败"},
		{"Deploy fails with 无法加载配置文件，请检查路径是否正确", "", "", "Fix failing deploy", "修复配置文件加载失败"},
		{"Cannot read property of undefined 登录页面打不开了，请处理一下", "", "", "修复登录页面", ""},
		{"这是为什么\nConnection refused by the upstream server", "", "", "上游连接被拒绝", "Upstream connection refused"},
		{"Bug report\n登录页面点击按钮没有反应", "", "", "修复登录按钮", "Fix login button"},
		{"SELECT id FROM users WHERE id = ?\n查询太慢了", "", "", "优化用户查询", ""},
		{"hi\n登录页面打不开", "", "", "修复登录页面", "Fix login page"},
		{"TypeError: x is not a function\nПочему это падает?", "", "", "Исправить TypeError", "Fix TypeError in the function"},
		{"Fix the login", "zh-CN", "", "修复登录", "Fix login"},
		{"修复登录", "en", "", "Fix login", "修复登录"},
		{"修复登录 bug", "en", "", "Fix login bug", "修复登录 bug"},
		{"Fix the login form", "zh", "", "修复登录表单", "Login form"},
		{"Fix the login", "", "in Chinese please", "修复登录", ""},
		{"Fix the login", "", "mention the form", "Fix login form", "修复登录"},
	} {
		in := Input{Config: settings(config.Imperative), Conversation: transcript.Conversation{user(c.request)}, Hint: c.hint, Snapshot: c.hint != ""}
		if c.forced != "" {
			in.Config.NameLanguage = c.forced
		}
		j := jobOf(t, in)
		if got := verdictOn(j, c.good); got.Kind != Named {
			t.Errorf("%q for %q: %+v", c.good, c.request, got)
		}
		if next, got := j.Answer(Reply{Text: c.bad}); c.bad != "" && (got.Kind != Again || !strings.Contains(next.Prompt().System, "wrong language")) {
			t.Errorf("%q for %q: %+v", c.bad, c.request, got)
		}
	}
}

func TestAnyDecorationComesOff(t *testing.T) {
	j := jobFor(t, config.Imperative, englishRequest)
	inner := rapid.SampledFrom([]string{`"§"`, "“§”", "「§」", "**§**", "`§`", "Title: §", "§.", "\x1b[1m§\x1b[0m", "\u202b§\u202c"})
	outer := rapid.SampledFrom([]string{"§", "```\n§\n```", "<think>a\nb</think>§", "a</think>\n§", "```thinking\na\n```\n§"})
	rapid.Check(t, func(t *rapid.T) {
		name := "Fix " + rapid.StringMatching(`[a-z]{2,6}(_[a-z]{2}|/[a-z]{2}\.go|\(\))? (form|login)`).Draw(t, "thing")
		reply := name
		for _, dress := range append(rapid.SliceOfNDistinct(inner, 0, 4, rapid.ID).Draw(t, "inner"), outer.Draw(t, "outer")) {
			reply = strings.Replace(dress, "§", reply, 1)
		}
		if got := verdictOn(j, reply); got.Title.Topic != name {
			t.Fatalf("%q: %+v", reply, got)
		}
	})
}

func FuzzReply(f *testing.F) {
	for _, reply := range []string{"<think>x</think>Fix login", "```\nTitle: \"Fix｜登录|testing\".\n```", `{"title":"a"}`, "KEEP", "\x1b]0;\u202e", "Type: a\nTopic: b", "Fix " + fakeKey} {
		f.Add(reply)
	}
	var jobs []Job
	for _, style := range styles {
		jobs = append(jobs, jobFor(f, style, englishRequest), jobFor(f, style, chineseRequest))
	}
	f.Fuzz(func(t *testing.T, reply string) {
		for _, j := range jobs {
			outcome, requests := Outcome{Kind: Again}, 0
			for ; outcome.Kind == Again; requests++ {
				j, outcome = j.Answer(Reply{Text: reply})
			}
			if requests > 1+mostRetries {
				t.Fatalf("%d requests", requests)
			}
			if outcome.Kind == Named {
				checkTitle(t, j.config.Style, outcome.Title)
			}
		}
	})
}

func checkTitle(t *testing.T, style config.Style, name title.Title) {
	t.Helper()
	for _, segment := range []string{name.Type, name.Topic, name.Progress} {
		if text.Line(segment) != segment || !utf8.ValidString(segment) || strings.Contains(" "+segment, " "+fakeKey) {
			t.Fatalf("%s: unclean segment %q", style, segment)
		}
	}
	if name.Topic == "" || len(title.Exceeded(style, name)) > 0 {
		t.Fatalf("%s: %q is outside the limits", style, name)
	}
}
