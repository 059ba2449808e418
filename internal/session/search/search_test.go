package search

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/usertest"
	"github.com/pi-valet/pi-valet/internal/session/index"
	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

func opened(t *testing.T) *Index {
	x := Open(index.ProjectFolders, func(float64) {}, Unexpected(t))
	x.Unlock()
	t.Cleanup(x.Close)
	return x
}

func results(t *testing.T, x *Index, typed string) Results {
	t.Helper()
	q, err := Parse(typed)
	Must(t, err)
	return x.Search(q, func(index.Session) bool { return true })
}

func ids(t *testing.T, x *Index, typed string) string {
	t.Helper()
	var all []string
	for _, session := range results(t, x, typed).Order {
		all = append(all, x.Sessions[session].ID)
	}
	return strings.Join(all, " ")
}

// store makes a home with a session for each id.
func store(t *testing.T, sessions map[string][]string) {
	NewHome(t)
	for id, entries := range sessions {
		Write(t, PiStore+id+".jsonl", File(id, entries...))
	}
}

func expect(t *testing.T, x *Index, cases map[string]string) {
	t.Helper()
	for typed, want := range cases {
		if got := ids(t, x, typed); got != want {
			t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
}

func cacheFiles(t *testing.T) []string {
	dir, err := appdir.CacheDir()
	Must(t, err)
	files, _ := filepath.Glob(filepath.Join(dir, "sessions.*"))
	return files
}

func wholeCache(t *testing.T) (all string) {
	for _, file := range cacheFiles(t) {
		all += Content(t, file)
	}
	return strings.ToLower(all)
}

func TestWhatIsSearched(t *testing.T) {
	padding := strings.Repeat("line of output\n", 200)
	store(t, map[string][]string{
		"name":    {User("go"), Named("Walrus")},
		"summary": {`"type":"compaction","summary":"about an otter"`},
		"path":    {Call("write", `"content":"hippo","path":"src/badger.go"`)},
		"patch":   {Call("edit", `"input":"*** Begin Patch\n[lib/ferret.ts#1A2B]\nPUT 1.=1:\n+hippo\n*** Update File: lib/weasel.ts\n"`)},
		"failed":  {Result("gecko\n"+padding+"hippo\n"+padding+"iguana", true), Result("hippo", false)},
		"shell":   {`"type":"message","message":{"role":"bashExecution","command":"make lemur","output":"no tapir","exitCode":2}`},
		"skill":   {User("<skill name=\"marmot\" location=\"/s\">\nBody\n</skill>\n\nall of it")},
	})
	Write(t, PiStore+"folder.jsonl", strings.Replace(Header("folder"), "/w", "/src/pelican/web", 1))
	x := opened(t)
	expect(t, x, map[string]string{"hippo": ""})
	for typed, want := range map[string]string{
		"walrus": "Walrus", "otter": "about an otter", "badger": "tool: src/badger.go", "ferret weasel": "tool: lib/ferret.ts lib/weasel.ts",
		"gecko": "error: gecko line", "iguana": "error: …line of output iguana", "lemur": "tool: make lemur", "tapir": "error: no tapir",
		"marmot": "skill: marmot", "pelican": "folder: /src/pelican/web",
	} {
		if found := results(t, x, typed); len(found.Order) != 1 {
			t.Errorf("%s is in %d sessions", typed, len(found.Order))
		} else if got := found.Excerpt(found.Order[0]); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
}

func TestWhatIsForgiven(t *testing.T) {
	store(t, map[string][]string{
		"a": {User("the uploader retries twice"), Call("edit", `"path":"web/parseHTTPHeader.ts"`), Reply("see wait_list, port 8080")},
		"b": {User(norm.NFD.String("my résumé, Maß and 보고서를")), Reply("データベースの移行 修复登录超时")},
	})
	expect(t, opened(t), map[string]string{
		"retrying": "a", "uplaoder": "a", "upoader": "a", "xploader": "a", "uploaderr": "a", "twiice": "a", "hedaers": "a", "twice absent": "a",
		"upl": "a", "header": "a", "sehttp": "a", "parsehttpheader.ts": "a", "waitList": "a",
		"uplxxder": "", "8081": "", "other.ts": "", `"retry twice"`: "", `"twice web"`: "", `"retries twice" résumé`: "a",
		"résumé": "b", "RESUME": "b", "MASS": "b", norm.NFD.String("보고"): "b", "보고서는": "b", "移行": "b", "ベース": "b", "登陆超时": "b", "修补登": "b", "录登": "",
	})
}

func TestKatakanaOfEitherWidth(t *testing.T) {
	store(t, map[string][]string{"full": {User("データの移行")}, "half": {User("ｻｰﾊﾞｰが落ちる")}, "unvoiced": {User("テスト")}})
	expect(t, opened(t), map[string]string{"ﾃﾞｰﾀ": "full", "サーバー": "half", `"ﾊﾞｰ"`: "half", `"ハー"`: ""})
}

func TestASentenceFindsItsSubject(t *testing.T) {
	store(t, map[string][]string{
		"subject": {User("laptop wakes from hibernation")},
		"chatty":  {User(strings.Repeat("that is the one session where we talked about the thing with the time. ", 20))},
		"for":     {User("hello"), Reply("a for loop, and an opt-in for the CAN bus")},
		"event":   {User("event loop"), Reply("the loop of the bus")},
	})
	expect(t, opened(t), map[string]string{
		"the one about hibernation": "subject", "that thing with the hibernation": "subject", "the session where we talked about hibernation": "subject",
		"what was that about hibernation": "subject", "where we": "chatty", "for loop": "for event", "CAN bus": "for", "optin": "for",
	})
}

func TestAMissingApostrophe(t *testing.T) {
	store(t, map[string][]string{"a": {User("Server won't start")}, "b": {User("Can’t upload avatars")}, "c": {User("I want a banner")}})
	expect(t, opened(t), map[string]string{"wont": "a c", "cant upload": "b"})
}

func TestNamesFromCode(t *testing.T) {
	store(t, map[string][]string{"a": {User("port get_user_id to C++17")}, "b": {User("sh -c ls, in F#.")}, "c": {User("rm -f x, see c#anchor")}})
	expect(t, opened(t), map[string]string{"userId": "a", "GetUserID": "a", "idUser": "", "c++": "a", "F#": "b", "C#": ""})
}

func TestSlipsThatAreWordsToo(t *testing.T) {
	store(t, map[string][]string{
		"right": {Reply(strings.Repeat("prometheus themes ", 100) + "normalize.py and a shadow occluder in a container")},
		"other": {User("prometehus normalise themselves"), Named("It contains what it contains")},
	})
	x := opened(t)
	expect(t, x, map[string]string{
		"prometehus": "other right", "themse": "other right", "prometheus": "right", "normalise": "other", "ocluders": "right", "contaienr": "right other",
	})
	if got := ids(t, x, "normalise.py"); !strings.Contains(got, "right") {
		t.Errorf("got %q", got)
	}
	for typed, want := range map[string]string{"prometehus": `Also looked for "prometheus".`, "contaienr": `Took "contaienr" to mean "container".`} {
		if got := strings.Join(results(t, x, typed).Notes, " "); got != want {
			t.Errorf("%s: got %q", typed, got)
		}
	}
}

func TestExactRanksAboveForgiven(t *testing.T) {
	long := Reply(strings.Repeat("other things ", 500) + "clear the cache" + strings.Repeat(" and more", 500))
	for _, forgiven := range []string{"clearing caches", "clearCache", "clearly cacheable", "clear cahce"} {
		store(t, map[string][]string{"forgiven": {User(forgiven), Reply(forgiven), Named(forgiven)}, "exact": {User("hello"), long}})
		x := opened(t)
		for _, typed := range []string{"cache", "clear cache"} {
			if got := ids(t, x, typed); !strings.HasPrefix(got, "exact") {
				t.Errorf("%s beside %s: got %q", typed, forgiven, got)
			}
		}
	}
}

func TestWordsThatStandTogetherWin(t *testing.T) {
	between := strings.Repeat(" filler", 200) + " "
	store(t, map[string][]string{
		"apart":    {User("hello"), Reply(strings.Repeat("socket"+between+"hang"+between, 3))},
		"together": {User("hello"), Reply("socket" + between + between + "then the socket would hang" + between)},
	})
	found := results(t, opened(t), "sockets hanging")
	if got := found.Excerpt(found.Order[0]); !strings.Contains(got, "socket would hang") {
		t.Errorf("got %q", got)
	}
}

func TestNotes(t *testing.T) {
	store(t, map[string][]string{"a": {User("the login logic, the theme, 登录超时")}})
	x := opened(t)
	for typed, want := range map[string][]string{
		"login": nil, "logins": nil, "thme": {`Took "thme" to mean "theme".`},
		"lgoin zebra yak": {`Took "lgoin" to mean "login".`, `No session has "zebra" or "yak".`}, "登陆超时": {`No session has all of "登陆超时".`},
	} {
		if got := results(t, x, typed).Notes; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %q", typed, got)
		}
	}
}

func TestHighlight(t *testing.T) {
	const said = "Retried parseHeader on 登录页面, not the logic"
	store(t, map[string][]string{"a": {User(said + " login")}})
	got := results(t, opened(t), "retry header 登录页 login").Highlight(said, func(s string) string { return "[" + s + "]" })
	if got != "[Retried] [parseHeader] on [登录页]面, not the logic" {
		t.Errorf("got %s", got)
	}
}

func TestSecretsAreNotStored(t *testing.T) {
	const body, hash, request = "Zk3Qw9Lm2Xv7Rt5Yb8Nc4Hd6Jf1Gs0Pa", "9fceb02d0ae598e95dc970b74767f19372d61af8", "req_011CSHoEeqs5C35K2UUqR7Fy"
	key := "sk-ant-" + "api03-" + body
	entries := []string{
		User(key[:12] + "\x1b[0m" + key[12:]), Call("bash", `"command":"export API_TOKEN=`+body+`"`), Result(strings.Repeat("x ", 395)+key+strings.Repeat(" y", 900), true),
		Reply("commit " + hash + " failed as " + request), Named(key), FailedReply("bad key " + key),
	}
	// In a long message, some of these lie where it is split.
	pem := "-----BEGIN " + "PRIVATE KEY-----\n" + strings.Repeat(body+body+"\n", 40) + "-----END " + "PRIVATE KEY-----\n"
	store(t, map[string][]string{"a": entries, "long": {User(strings.Repeat(pem+strings.Repeat("and ", 300), 200))}})
	x := opened(t)
	if strings.Contains(wholeCache(t), strings.ToLower(body[20:])) {
		t.Error("the cache holds a secret")
	}
	expect(t, x, map[string]string{body: "", hash[:8]: "a", request: "a"})
	if found := results(t, x, request); !strings.Contains(found.Excerpt(found.Order[0]), request) {
		t.Errorf("got %q", found.Excerpt(found.Order[0]))
	}
}

func TestTheIndexFollowsTheSessions(t *testing.T) {
	store(t, map[string][]string{"big": {Reply(strings.Repeat("filler ", 5000))}, "a": {Reply("apple")}, "b": {Reply("banana")}})
	expect(t, opened(t), map[string]string{"apple": "a"})

	Write(t, PiStore+"a.jsonl", File("a", Reply("mango"), Reply("cherry")))
	x := opened(t)
	expect(t, x, map[string]string{"apple": "", "mango": "a", "chery": "a", "banana": "b"})
	if strings.Contains(wholeCache(t), "apple") {
		t.Error("a word that was edited out stays in the cache")
	}

	Must(t, os.Remove(PiStore+"b.jsonl"))
	if index.List(Unexpected(t)); strings.Contains(wholeCache(t), "banana") {
		t.Error("a deleted session's words stay in the cache")
	}
	expect(t, opened(t), map[string]string{"banana": "", "mango": "a"})

	usertest.SetCache(t, filepath.Join(os.Getenv("HOME"), PiStore, "a.jsonl"))
	if found := results(t, opened(t), "cherry"); found.Excerpt(found.Order[0]) != "cherry" {
		t.Error("without a cache there is no excerpt")
	}
}

func TestDamageIsNoticed(t *testing.T) {
	store(t, map[string][]string{"a": {User("go"), Reply("apple"), Call("read", `"path":"mango"`)}})
	answer := func(x *Index) (all string) {
		for _, word := range []string{"apple", "mango"} {
			found := results(t, x, word)
			for _, session := range found.Order {
				all += found.Excerpt(session) + ";"
			}
		}
		return all
	}
	opened(t)
	for _, file := range cacheFiles(t) {
		for at := 0; at < len(Content(t, file)) && !strings.HasSuffix(file, ".index"); at += 3 {
			data := []byte(Content(t, file))
			data[at]++
			Write(t, file, string(data))
			x := Open(index.ProjectFolders, func(float64) {}, Unexpected(t))
			if answer(x); x.Damaged() {
				x = x.Rebuilt(func(float64) {})
			}
			if got := answer(x); got != "apple;tool: mango;" {
				t.Fatal(fmt.Sprint(filepath.Base(file), " at ", at, ": ", got))
			}
			x.Close()
		}
	}
}
