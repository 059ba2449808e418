package resettime

import (
	"strings"
	"time"
	_ "time/tzdata" // errors name zones that the machine may have no database for

	"github.com/pi-valet/pi-valet/internal/base/text"
)

var (
	zoneName = text.Pattern(
		`^(?:Africa|America|Antarctica|Arctic|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US|Canada|Brazil)(?:/[\w+-]+)+`,
		`^(?i:(?:utc|gmt) ?[+-]\d{1,2}(?::?\d\d)?\b)`, `^[+-]\d\d(?::?\d\d)?\b`,
		`^(?i:utc|gmt|z|[pmce][sd]?t|(?:pacific|mountain|central|eastern|beijing)(?: standard| daylight)? time|pacific|eastern)\b`,
		`^(?:[A-Z]{1,2}[SD]T|[CEW]ET|HKT|SGT|MSK|BRT|ICT|WIB)\b`, `^北京时间`,
	)
	zoneOffset = text.Pattern(`^(?:UTC|GMT)? ?([+-])(\d{1,2}?):?(\d\d)?$`)

	// Z.AI and Zhipu are known by their wording too, since people reach them under other providers' names.
	zaiProvider = text.Pattern(`(?i)^z[.-]?ai\b|zhipu|bigmodel|^glm\b`)
	zaiWording  = text.Pattern(`(?i)limit (?:reached for (?:the past )?\d+ (?:hour|day)s?|exhausted)\. .*resets? at \d{4}-`,
		`"code" ?: ?"?13(?:08|1\d|2[01])\b`, `使用上限.*重置`)

	googleAPI = text.Pattern(`googleapis\.com|"quota(?:Id|Metric)"`)
	// perDay is in the name of the metric or the limit. The prose beside it may list other limits.
	perDay = text.Pattern(`per_day|PerDay`, `(?i)(?:metric|limit):? '[^']*per day`)
)

// isGoogleDailyQuota reports a quota that ends at midnight Pacific time, although its error may say to retry within the minute.
func isGoogleDailyQuota(f Source) bool {
	return perDay().MatchString(f.Text) && (f.Provider == "google" || googleAPI().MatchString(f.Text))
}

func (c clock) nextMidnight(zone string) time.Time {
	now := c.now.In(c.location(zone))
	return time.Date(now.Year(), now.Month(), now.Day()+1, 0, 0, 0, 0, now.Location()).In(c.now.Location())
}

// statesChinaTime reports a vendor that states resets in UTC+8 without saying so.
func statesChinaTime(f Source) bool {
	return zaiProvider().MatchString(f.Provider) || zaiWording().MatchString(f.Text)
}

func chinaTime() *time.Location { return time.FixedZone("CST", 8*3600) }

// location returns the zone that zoneName matched, or nil if it is not known.
func (c clock) location(name string) *time.Location {
	if name == "" {
		return c.zone
	}
	if !strings.Contains(name, "/") {
		name = strings.ToUpper(name)
		// Several places share CST and IST. A reader in one of them is being told their own time.
		if own, offset := c.now.In(c.zone).Zone(); name == own {
			return time.FixedZone(own, offset)
		}
		name = expandZone(name)
	}
	if m := zoneOffset().FindStringSubmatch(name); m != nil {
		return time.FixedZone(name, atoi(m[1]+"1")*(atoi(m[2])*3600+atoi(m[3])*60))
	}
	location, err := time.LoadLocation(name)
	if err != nil {
		return nil
	}
	return location
}

// expandZone turns an abbreviation into an offset or an IANA name.
func expandZone(name string) string {
	first, _, _ := strings.Cut(name, " ")
	for _, zone := range [...]struct{ names, means string }{
		{"Z UTC GMT WET", "+0"}, {"BST CET WEST", "+1"}, {"CEST EET SAST", "+2"}, {"EEST MSK", "+3"}, {"IST", "+5:30"},
		{"ICT WIB", "+7"}, {"HKT SGT AWST BEIJING 北京时间", "+8"}, {"JST KST", "+9"}, {"ACST", "+9:30"},
		{"AEST", "+10"}, {"ACDT", "+10:30"}, {"AEDT", "+11"}, {"NZST", "+12"}, {"NZDT", "+13"},
		{"BRT", "-3"}, {"EDT", "-4"}, {"EST CDT", "-5"}, {"CST MDT", "-6"}, {"MST PDT", "-7"}, {"PST AKDT", "-8"}, {"AKST", "-9"}, {"HST", "-10"},
		{"ET EASTERN", "America/New_York"}, {"CT CENTRAL", "America/Chicago"},
		{"MT MOUNTAIN", "America/Denver"}, {"PT PACIFIC", "America/Los_Angeles"},
	} {
		if strings.Contains(" "+zone.names+" ", " "+first+" ") {
			return zone.means
		}
	}
	return name
}
