package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/period"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/session/index"
)

// filters are the flags that ls, find and search share.
type filters struct {
	index.Filter
	limit int
	// given means that a flag other than the limit may have left sessions out.
	given bool
}

func (f *filters) addTo(cmd *cobra.Command, limit int) {
	states := []string{"done", "aborted", "failed", "unanswered", "quota", "open", "closed"}
	var hosts []string
	for _, kind := range host.Kinds() {
		hosts = append(hosts, string(kind))
	}
	add := func(name, usage string, complete cobra.CompletionFunc, set func(string) error) {
		cmd.Flags().Func(name, usage, func(value string) error {
			f.given = true
			return set(strings.TrimSpace(value))
		})
		_ = cmd.RegisterFlagCompletionFunc(name, complete)
	}
	offer := func(choices ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
	}
	times := offer("today", "yesterday", "7d", "30d")
	add("since", "only sessions changed since a `time`: 3d, 12h, yesterday, 2026-03-01", times, func(value string) error {
		p, err := parseTime(value, time.Now())
		f.Since = p.From
		return err
	})
	add("until", "only sessions started by a `time`, or by the end of a day", times, func(value string) error {
		p, err := parseTime(value, time.Now())
		f.Until = p.To
		return err
	})
	add("project", "only sessions in or below a `folder`, given by its name or its path", completeProjects, func(value string) (err error) {
		f.Project, err = parseProject(value)
		return err
	})
	add("host", "only sessions of a `host`: "+strings.Join(hosts, " or "), offer(hosts...), func(value string) error {
		f.Host = host.Kind(strings.ToLower(value))
		return oneOf(hosts, string(f.Host))
	})
	add("state", "only sessions in one of some `states`: "+strings.Join(states, ", "), completeListOf(states), func(value string) (err error) {
		for state := range strings.SplitSeq(strings.ToLower(value), ",") {
			state = strings.TrimSpace(state)
			f.States, err = append(f.States, state), cmp.Or(err, oneOf(states, state))
		}
		return err
	})
	addSubagentsFlag(cmd, &f.Subagents)
	f.limit = limit
	cmd.Flags().VarP((*count)(&f.limit), "limit", "n", "list at most this many sessions; 0 lists all")
}

func addSubagentsFlag(cmd *cobra.Command, subagents *bool) {
	cmd.Flags().BoolVar(subagents, "subagents", false, "include the sessions that an agent started")
}

// usersSessions lists all but those of subagents.
func usersSessions(warn func(error)) []index.Session { return index.Filter{}.Apply(index.List(warn)) }

func oneOf(choices []string, value string) error {
	if !slices.Contains(choices, value) {
		return errors.New("give one of " + strings.Join(choices, ", "))
	}
	return nil
}

// count is a flag's whole number, which cannot be negative.
type count int

func (c *count) Type() string   { return "int" }
func (c *count) String() string { return strconv.Itoa(int(*c)) }

func (c *count) Set(value string) error {
	n, err := strconv.ParseUint(value, 10, 31)
	if err != nil {
		return errors.New("give a whole number, or 0 for no limit")
	}
	*c = count(n)
	return nil
}

func limited[T any](all []T, limit int) []T {
	if limit == 0 {
		return all
	}
	return all[:min(len(all), limit)]
}

// parseProject returns an absolute path for what starts at the root, the home or a dot, and otherwise the names of folders.
func parseProject(value string) (string, error) {
	switch first, _, _ := strings.Cut(filepath.ToSlash(value), "/"); {
	case value == "":
		return "", errors.New("give a folder's name or path")
	case first == "." || first == "..":
		return filepath.Abs(value)
	}
	value, err := appdir.ExpandHome(value)
	return filepath.Clean(value), err
}

func parseTime(value string, now time.Time) (period.Period, error) {
	p, ok := period.Parse(value, now)
	if !ok {
		return p, fmt.Errorf("give an age (30m, 12h, 3d, 2w, 6mo), today, yesterday, or a date such as %s", now.Format(time.DateOnly))
	}
	return p, nil
}

// noMatch is what a terminal is told when a command lists nothing.
func (f *filters) noMatch(unfiltered string) string {
	if f.given {
		return strings.TrimSuffix(unfiltered, ".") + " and fits the filters."
	}
	return unfiltered
}
