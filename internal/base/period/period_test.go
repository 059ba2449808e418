package period

import (
	"strings"
	"testing"
	"time"
)

func TestSpoken(t *testing.T) {
	now := time.Date(2026, time.March, 31, 15, 30, 0, 0, time.FixedZone("", 9*60*60)) // a Tuesday
	for want, phrases := range map[string]string{
		"2026-03-31":               "today, this morning, earlier today, 2 hours ago, on tuesday",
		"2026-03-30":               "yesterday, from yesterday evening, last night, on monday, last monday, a day ago",
		"2026-03-29":               "the day before yesterday, two days ago, on sunday night",
		"2026-03-28":               "3 days ago, 3d ago, on 2026-03-28, march 28th, on the 28th of march",
		"2026-03-28 to 2026-03-29": "last weekend, over the weekend",
		"2026-03-25 to 2026-03-29": "a few days ago",
		"2026-03-24":               "last tuesday, tuesday last week",
		"2026-03-23 to 2026-03-29": "last week, from last week, the previous week",
		"2026-03-24 to 2026-03-31": "in the last week, past week, the last 7 days",
		"2026-03-30 to 2026-04-05": "this week",
		"2026-03-14 to 2026-03-21": "two weeks ago, about 2 weeks back",
		"2026-03-01 to 2026-03-31": "this month, in march",
		"2026-02-01 to 2026-02-28": "last month, in feb, last february",
		"2026-02-01 to 2026-03-31": "since february",
		"2025-03-01 to 2025-03-31": "last march, march 2025, in march of last year",
		"2025-07-01 to 2025-07-31": "in july, back in july, july, in late july",
		"2025-06-01 to 2025-08-31": "last summer, in the summer, summer 2025",
		"2025-12-01 to 2026-02-28": "last winter, this winter",
		"2025-01-01 to 2025-12-31": "in 2025, last year",
		"before 2025-07-01":        "before july, before july 2025",
		"before 2025-08-01":        "until july",
		"before 2025-12-17":        "more than 3 months ago, over three months ago",
		"2025-08-01 to 2026-03-31": "after july",
		"2025-06-01 to 2025-07-31": "between june and july, from june to july",
		"2025-03-01 to 2025-07-31": "from march to july",
		"2025-07-01 to 2025-09-30": "in q3",
		"2025-09-17 to 2025-10-15": "half a year ago",
		"2026-03-10 to 2026-03-24": "a fortnight ago",
		"2025-07-04":               "2025-07-04",
		"2025-06-01 to 2025-06-30": "2025-06",
		"": "before, after commit, between, from a to b, in february 30, q3, x-2025, may, march, spring, the fall, fall back, this may, monday, 2025, in 2048, in 1024, last, last commit, week, 3 days, " +
			"ago, days ago, 3 commits ago, the, in the, of, in of, last m, back yesterday, july 99, in 3d",
	} {
		for phrase := range strings.SplitSeq(phrases, ", ") {
			if p, ok := Spoken(strings.Fields(phrase), now); ok != (want != "") || ok && p.String() != want {
				t.Errorf("%q: got %v, %t; want %q", phrase, p, ok, want)
			}
		}
	}
}
