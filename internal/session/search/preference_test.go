package search

import (
	"os"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	. "github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

// writeUsed writes a session that was in use from one time to another.
func writeUsed(t *testing.T, id, cwd string, from, to time.Time, entries ...string) {
	path := PiStore + id + ".jsonl"
	Write(t, path, strings.NewReplacer(`"/w"`, Quoted(cwd), "2026-03-04T05:00:00Z", from.Format(time.RFC3339),
		"2026-03-04T05:06:07Z", to.Format(time.RFC3339)).Replace(File(id, entries...)))
	Must(t, os.Chtimes(path, to, to))
}

func TestATimeOrAProjectComesFirst(t *testing.T) {
	NewHome(t)
	now, july := time.Now(), time.Date(2021, time.July, 15, 12, 0, 0, 0, time.UTC)
	weekAgo, longAgo := now.AddDate(0, 0, -7), time.Date(2020, time.January, 15, 12, 0, 0, 0, time.UTC)
	writeUsed(t, "old", "/src/shop", longAgo, longAgo, Named("CSV export"), User("The csv export last week, in July, in the blog repo, on jul 4"))
	writeUsed(t, "recent", "/src/shop", weekAgo, weekAgo, User("Export the orders as CSV"))
	writeUsed(t, "long", "/src/my-blog/web", july.AddDate(0, -2, 0), july.AddDate(0, 2, 0), User("Export all of the posts that we have as CSV"))
	writeUsed(t, "other", "/src/shop", weekAgo, weekAgo, User("Nothing of the kind"))
	x := opened(t)
	expect(t, x, map[string]string{
		"csv export":                      "old recent long",
		"csv export last week":            "recent old long",
		"Last week's CSV export?":         "recent old long",
		"csv export 7 days ago":           "recent old long",
		"csv export in July 2021":         "long old recent",
		"csv export in 2019":              "old recent long",
		"csv export in the my blog repo":  "long old recent",
		"my-blog project csv export":      "long old recent",
		`"csv export" last week`:          "old",
		`csv "last week"`:                 "old",
		"what did we do last week":        "other recent old",
		"posts in the shop repo in 2020":  "long",
		"csv export in the nonesuch repo": "old",
	})
	for typed, want := range map[string]string{
		"csv in July 2021 in repo shop": `Took "in July 2021" to mean 2021-07-01 to 2021-07-31; those come first. Took "in repo shop" to mean the project shop; those come first.`,
		"csv not in July 2021":          `No session has "2021".`,
		"csv in the nonesuch repo":      `No session has "nonesuch".`,
	} {
		if got := strings.Join(results(t, x, typed).Notes, " "); got != want {
			t.Errorf("%s: got %s", typed, got)
		}
	}
}

func TestWordsThatOnlyLookLikeATimeAreSearchedFor(t *testing.T) {
	store(t, map[string][]string{
		"boot": {User("A bean in Spring Boot")}, "fall": {User("Errors in fall back mode")}, "march": {User("Ray march shader")},
		"today": {User("The today widget")}, "filter": {User("The last week filter")}, "slips": {User("jul printer hummer")},
	})
	for typed, want := range map[string]string{"in spring boot": "boot", "in fall back": "fall", "march": "march", "today widget": "today", "last week filter": "filter"} {
		x := opened(t)
		if r := results(t, x, typed); !strings.HasPrefix(ids(t, x, typed), want) || r.Notes != nil {
			t.Errorf("%s: got %s, %v", typed, ids(t, x, typed), r.Notes)
		}
	}
	expect(t, opened(t), map[string]string{"july": "", "summer": "", "zebra in spring": "boot"})
}

func TestOtherLanguagesHaveTheirForms(t *testing.T) {
	store(t, map[string][]string{
		"ru": {User("Исправь ошибками в миграциях")}, "es": {User("Hay que revisar las consultas")}, "fr": {User("Nous avons déployé")},
		"sv": {User("Ändra inställningarna")}, "no": {User("Løsningene virker")}, "hu": {User("Hiba egy fájlokban")},
	})
	x := opened(t)
	for typed, want := range map[string]string{
		"ошибку": "ru", "миграция": "ru", "revisamos": "es", "déployer": "fr", "inställningen": "sv", "løsninger": "no", "fájlokat": "hu",
	} {
		if got := ids(t, x, typed); got != want || results(t, x, typed).Notes != nil {
			t.Errorf("%s: got %q, %v", typed, got, results(t, x, typed).Notes)
		}
	}
}

func TestEnglishKeepsItsOwnRules(t *testing.T) {
	store(t, map[string][]string{"porter": {User("Ask the porter")}, "port": {User("Open the port")}})
	expect(t, opened(t), map[string]string{"porter": "porter"})
}

func TestAnyWordCanBeStemmed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.StringMatching(`[a-zа-яёáéíóúñèêçåäöøőű0-9]{1,9}(amente|idad|ement|ières|ость|ában|)`).Draw(t, "word")
		for _, language := range languages {
			if stem := language.stem(word, true); len(stem) > 2*len(word) {
				t.Fatalf("%s gave %s", word, stem)
			}
		}
	})
}
