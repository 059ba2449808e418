package cli

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/usage"
	"github.com/pi-valet/pi-valet/internal/usage/ledger"
	"github.com/pi-valet/pi-valet/internal/usage/plans"
	"github.com/pi-valet/pi-valet/internal/usage/survey"
)

type usageOptions struct {
	streams            *streams
	json, cached, line bool
	plan               string
	// need is a percentage as it was typed, and counts only if hasNeed.
	need    string
	hasNeed bool
}

// usageCommands are the commands about the usage of plans.
func usageCommands(streams *streams) []*cobra.Command {
	opts := usageOptions{streams: streams}
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show how much of each subscription is used",
		Long: `Ask now how much is used of every subscription that Pi or OMP is logged in to.
It starts each host without a session, and sends no model request. Sessions that
wait on an account see its answer too.

A login that cannot be checked is shown with the reason. The command fails only
if something went wrong and no login answered, or if --need is not met.

--json prints an object whose "accounts" have the fields of status --json.

--need N exits with 0 only if one of the accounts shown has N% left in each of
its shared windows. A figure that is unknown, or over an hour old, is never enough.`,
		Example: `  pi-valet usage
  pi-valet usage --plan codex --need 30 && pi -p "Port the tests"
  tmux set -g status-right '#(pi-valet usage --line)'`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("plan") && strings.TrimSpace(opts.plan) == "" {
				return usageError{errors.New("--plan needs a name, such as codex")}
			}
			if opts.json && opts.line {
				return usageError{errors.New("use either --json or --line")}
			}
			opts.hasNeed = cmd.Flags().Changed("need")
			return interruptible(func(ctx context.Context) error { return runUsage(ctx, opts) })
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&opts.json, "json", false, "print JSON")
	flags.BoolVar(&opts.cached, "cached", false, "show what is known already; start no host and send nothing")
	flags.BoolVar(&opts.line, "line", false, "print one short line from what is known already")
	flags.StringVar(&opts.plan, "plan", "", "only the plan with this `NAME`, such as codex")
	flags.StringVar(&opts.need, "need", "", "fail unless an account has `N` percent left")
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("plan", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return planNames(nil), cobra.ShellCompDirectiveNoFileComp
	})
	return []*cobra.Command{cmd}
}

// planNames also has the plans that only OMP knows, once they have been seen.
func planNames(known []usage.Login) []string {
	var names []string
	for _, plan := range plans.All() {
		names = append(names, string(plan))
	}
	for _, login := range known {
		names = append(names, string(login.Plan))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func runUsage(ctx context.Context, opts usageOptions) error {
	need, err := strconv.ParseFloat(strings.TrimSuffix(opts.need, "%"), 64)
	if opts.hasNeed && (err != nil || math.IsNaN(need) || need < 0 || need > 100) {
		return usageError{errors.New("--need must be a percentage from 0 to 100")}
	}
	logins := usage.Known(ledger.Read(), time.Now())
	only := plans.Plan(strings.ToLower(strings.TrimSpace(opts.plan)))
	if only != "" {
		if names := planNames(logins); !slices.Contains(names, string(only)) {
			return usageError{fmt.Errorf("there is no plan %.40q; the plans are %s", opts.plan, strings.Join(names, ", "))}
		}
		logins = slices.DeleteFunc(logins, func(l usage.Login) bool { return l.Plan != only })
	}
	failed := false
	if !opts.cached && !opts.line {
		var problems []error
		if logins, problems = survey.Run(ctx, only); ctx.Err() != nil {
			return ctx.Err()
		}
		for _, problem := range problems {
			opts.streams.warn(problem)
		}
		answered := slices.ContainsFunc(logins, func(l usage.Login) bool { return l.Error == "" && len(l.Readings) > 0 })
		failed = !answered && (len(problems) > 0 || slices.ContainsFunc(logins, func(l usage.Login) bool { return l.Error != "" }))
	}

	now := time.Now()
	if err := printUsage(opts, logins, failed, now); err != nil {
		return err
	}
	switch {
	case opts.hasNeed && !slices.ContainsFunc(logins, func(l usage.Login) bool { return l.HasLeft(need, now) }):
		return fmt.Errorf("no account is known to have %v%% left", need)
	case failed && !opts.hasNeed:
		return exitCode(1)
	}
	return nil
}

func printUsage(opts usageOptions, logins []usage.Login, failed bool, now time.Time) error {
	var output string
	switch {
	case opts.json:
		return opts.streams.printJSON(map[string]any{"accounts": loginsJSON(logins, now)})
	case opts.line:
		output = usage.Line(logins, now)
	case len(logins) > 0:
		output = strings.Join(loginLines(opts.streams, logins, now)[1:], "\n")
	case opts.cached && opts.plan != "":
		output = "No usage of that plan is known. Without --cached, the command asks for it."
	case opts.cached:
		output = noUsageKnown
	case failed:
		return nil
	case opts.plan != "":
		output = "No host is logged in to that plan."
	default:
		output = "No host is logged in to a plan that tells its usage."
	}
	_, err := fmt.Fprintln(opts.streams.out, output)
	return err
}
