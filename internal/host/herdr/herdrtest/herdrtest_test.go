package herdrtest

import (
	"strings"
	"testing"
)

func TestRulesAreEnforced(t *testing.T) {
	const tokens = `"tokens":{"session_name":"x"}`
	const good = `{"id":"1","method":"pane.report_metadata","params":{"pane_id":"` + paneID + `","source":"user:test",` + tokens + "}}\n"
	if _, err := parse([]byte(good)); err != nil {
		t.Fatal(err)
	}
	for _, change := range [][2]string{
		{"\n", ""},
		{"\n", "\n" + good},
		{"report_metadata", "report_agent"},
		{paneID, "other"},
		{"user:test", "herdr:pi"},
		{tokens, tokens + `,"seq":1`},
		{tokens, tokens + `,"agent":"pi"`},
		{tokens, tokens + `,"ttl_ms":86400001`},
		{tokens, tokens + `,"state_labels":{"idle":"x","blocked":"x"}`},
		{tokens, `"state_labels":{"idle":"x"}`},
	} {
		if _, err := parse([]byte(strings.Replace(good, change[0], change[1], 1))); err == nil {
			t.Errorf("accepted %q in place of %q", change[1], change[0])
		}
	}
}
