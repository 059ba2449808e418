package opening

import (
	"net/url"
	"path"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/text"
)

// image stands for an attached picture.
const image = "[image]"

var (
	listMarker = text.Pattern(`^(?:#{1,6} |[-*•] (?:\[[ x]\] )?|\d{1,2}[.)] |> )`)
	// picture matches an attached image at the start of a line. Its name, which may hold spaces, says nothing.
	picture = text.Pattern(`(?i)^(?:(?:['"]?@?(?:file://|~|[a-z]:)?[/\\](?:\S|\\ )*?(?:(?:screen ?shot|cleanshot)[\pL\d .:@\\-]*)?\.(?:png|jpe?g|gif|webp|heic)['"]?|\[(?:image|paste|screenshot|attach)[^\]]*\]) *)+`)
	// bareReference matches a path or a link with nothing beside it.
	bareReference = atStart(`(?:(?:['"](?:~|[A-Z]:)?[/\\][^'"]*['"]|<?https?://[!-~]+|@[!-~]+|(?:[~.]*|[A-Z]:)[/\\](?:\\ |\S)*[/\\.](?:\\ |[!-~])*|[\w.-]+/[!-~]*[./][!-~]*) *)+$`, `[\w-]+\.[a-z]{1,4}$`)
	markdownLink  = text.Pattern(`!?\[([^\]]+)\]\(\S+\)`)
	link          = text.Pattern(`https?://[!#-&(*-;=?-~]*[\w/]`)
	// filePath matches a path that starts at a root, or has folders and an extension, as "red/green/blue" does not.
	filePath = text.Pattern(`(?:\B(?:~|\.\.?)?|\b[A-Z]:)(?:[/\\][\w.@-]+){2,}/?`, `@?(?:[\w.-]+[/\\]){2,}[\w.-]*\.\w+`)
)

// tidy takes the markup out of a line, and shortens its links and long paths.
func tidy(s string) string {
	s = strings.TrimPrefix(s, listMarker().FindString(s))
	s = strings.TrimPrefix(s, picture().FindString(s))
	if s = strings.ReplaceAll(s, "`", ""); strings.HasPrefix(s, "**") {
		s = strings.Replace(s, "**", "", 2)
	}
	if strings.ContainsAny(s, `/\`) {
		s = markdownLink().ReplaceAllString(s, "$1")
		s = link().ReplaceAllStringFunc(s, siteAndLastPart)
		s = filePath().ReplaceAllStringFunc(s, fileOfLongPath)
	}
	return strings.Join(strings.Fields(s), " ")
}

func siteAndLastPart(link string) string {
	_, address, _ := strings.Cut(link, "://")
	if end := strings.IndexAny(address, "?#"); end >= 0 {
		address = address[:end]
	}
	site, rest, _ := strings.Cut(strings.TrimRight(address, "/"), "/")
	site = strings.TrimPrefix(site[strings.LastIndexByte(site, '@')+1:], "www.")
	switch {
	case rest == "":
		return site
	case strings.Contains(rest, "/"):
		site += "/…"
	}
	if last, err := url.PathUnescape(path.Base(rest)); err == nil {
		return site + "/" + text.Line(last)
	}
	return site + "/" + path.Base(rest)
}

func fileOfLongPath(p string) string {
	const longestPath = 30
	switch {
	case len(p) <= longestPath:
		return p
	case strings.Contains(p, "-clipboard-"):
		return image // its file has a random name
	}
	p = path.Clean(strings.ReplaceAll(p, `\`, "/"))
	if path.Ext(p) == "" {
		// Alone, the end of a folder or a route would read as a word of the sentence.
		return "…/" + path.Base(path.Dir(p)) + "/" + path.Base(p)
	}
	return path.Base(p)
}
