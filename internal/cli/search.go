package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/search"
)

type searchOptions struct {
	streams *streams
	filters
	// queries are tried in turn, until one finds a session.
	queries []search.Query
	// symbols stands in for them when there is no word, as in "=>", which only an exact search can find.
	symbols     index.Query
	json, brief bool
}

func newSearchCommand(streams *streams) *cobra.Command {
	opts := &searchOptions{streams: streams}
	cmd := &cobra.Command{
		Use:   "search WORDS...",
		Short: "Search for a session by what you remember of it",
		Long: `List the sessions, of every directory, that best answer some words, best first.

It searches names, requests, answers, replies, summaries, the project's folder,
skills' names, the main arguments of tool calls, and what failed tools printed.

It forgives another form of a word, one slip in a word, a word that is not there
and a part of a path or an identifier. Exact matches come first, and corrections
are told on standard error. "Quoted words" are a phrase. A time or a project, as
in "last week" or "in the blog repo", puts those sessions first.

The output is that of find. Exits with 1 if no session matches.

--brief is for an agent to read. It lists 8 sessions, or with -n up to 20, each
with an id for show, the words that it has and lacks, and a short excerpt. All
of it goes to standard output. Unless --except is given, it leaves out the
agent's own session: $PI_VALET_SESSION, or else $PI_SESSION_ID.`,
		Example: `  pi-valet search login redirect loop
  pi-valet search relay_guard.h --since 2w
  pi-valet search "connection refused" docker --project shop`,
		Args:              func(_ *cobra.Command, words []string) error { return opts.parse(words) },
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if opts.brief && !cmd.Flags().Changed("except") {
				opts.Except = callingSession()
			}
			if opts.brief && !cmd.Flags().Changed("limit") {
				opts.limit = briefCount
			} else if opts.brief {
				opts.limit = min(cmp.Or(opts.limit, maxBriefCount), maxBriefCount)
			}
			return runSearch(opts)
		},
	}
	opts.addTo(cmd, 20)
	cmd.Flags().BoolVar(&opts.json, "json", false, "print JSON")
	cmd.Flags().BoolVar(&opts.brief, "brief", false, "print a few short lines for each session, for an agent")
	cmd.Flags().StringVar(&opts.Except, "except", "", "leave out the session whose `id` starts with this")
	cmd.MarkFlagsMutuallyExclusive("json", "brief")
	return cmd
}

func (opts *searchOptions) parse(words []string) error {
	// The shell has eaten the quotes around a phrase. But a lone argument may just be a script's "$words".
	readings := []string{withQuotes(words)}
	if len(words) == 1 && readings[0] != words[0] {
		readings = append(readings, words[0])
	}
	for _, typed := range readings {
		query, err := search.Parse(typed)
		if errors.Is(err, search.ErrNoWords) {
			opts.symbols, err = index.ParseQuery(strings.Join(words, " "))
			return err
		} else if err != nil {
			return err
		}
		opts.queries = append(opts.queries, query)
	}
	return nil
}

// withQuotes joins arguments into a query, in which each argument of several words is a phrase.
func withQuotes(args []string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		if quoted[i] = arg; len(strings.Fields(arg)) > 1 && !strings.ContainsAny(arg, `"“”`) {
			quoted[i] = `"` + arg + `"`
		}
	}
	return strings.Join(quoted, " ")
}

func runSearch(opts *searchOptions) error {
	screen := &console{streams: opts.streams}
	list, results, nothing := opts.search(screen)
	left := max(0, len(results.Order)-len(list.sessions))
	if opts.brief {
		return list.printBrief(opts.streams, results, left, nothing)
	}
	for _, note := range results.Notes {
		screen.Say(note)
	}
	if err := list.printFound(opts.streams, opts.json, nothing); err != nil {
		return err
	}
	if left > 0 && opts.streams.outTTY && !opts.json {
		screen.Say(fmt.Sprintf("%d more; -n 0 lists all.", left))
	}
	return nil
}

// search returns the sessions to list, and what to say if there are none.
func (opts *searchOptions) search(screen *console) (_ sessionList, _ search.Results, nothing string) {
	if opts.queries == nil {
		list, nothing := opts.findExactly(opts.symbols, opts.streams)
		return list, search.Results{}, nothing
	}
	postponeGC()
	progress := progressAfter(200*time.Millisecond, screen)
	x := search.Open(opts.Scope(), progress, func(err error) { screen.Say("pi-valet: " + err.Error()) })
	results, found := opts.best(x)
	if x.Damaged() {
		x = x.Rebuilt(progress)
		results, found = opts.best(x)
	}
	// A pager that reads the output slowly must not keep other commands from the cache.
	x.Close()
	screen.Status("")
	list := sessionList{sessions: found, all: func() []index.Session { return x.Sessions }, showDir: true, highlight: results.Highlight}
	return list, results, opts.noMatch(opts.queries[len(opts.queries)-1].NotFound())
}

func (opts *searchOptions) best(x *search.Index) (results search.Results, found []index.Session) {
	for i, query := range opts.queries {
		if results = x.Search(query, opts.Keeps()); len(results.Order) == 0 {
			continue
		}
		if i > 0 {
			results.Notes = append([]string{"No session has that phrase; these have its words."}, results.Notes...)
		}
		break
	}
	for _, session := range limited(results.Order, opts.limit) {
		s := x.Sessions[session]
		if opts.brief {
			s.Excerpt = results.UsersExcerpt(session)
		} else {
			s.Excerpt = results.Excerpt(session)
		}
		found = append(found, s)
	}
	return results, found
}

// progressAfter draws a bar for each percent of the indexing, once that has taken long enough to be noticed.
func progressAfter(delay time.Duration, screen *console) search.Progress {
	began := time.Now()
	var shown atomic.Int32
	return func(share float64) {
		if percent := int32(100 * share); percent > shown.Load() && time.Since(began) > delay {
			shown.Store(percent)
			screen.Status(fmt.Sprintf("Indexing sessions %s %d%%", text.Bar(share, 1), percent))
		}
	}
}
