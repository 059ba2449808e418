package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "rewrite docs/cli.md from the help texts")

const manualPath = "../../docs/cli.md"

func TestManualMatchesHelp(t *testing.T) {
	root := newRootCommand(systemStreams())
	var manual strings.Builder
	manual.WriteString("<!-- Generated from the help texts by `go test ./internal/cli -run Manual -update`. -->\n\n# Command line\n")
	describe(&manual, root)
	for _, cmd := range root.Commands() {
		if cmd.IsAvailableCommand() {
			if cmd.Example == "" {
				t.Errorf("%s has no example", cmd.CommandPath())
			}
			fmt.Fprintf(&manual, "\n## %s\n\n```\n%s\n```\n", cmd.CommandPath(), cmd.UseLine())
			describe(&manual, cmd)
		}
	}
	if *update {
		if err := os.WriteFile(manualPath, []byte(manual.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if current, _ := os.ReadFile(manualPath); string(current) != manual.String() {
		t.Error("docs/cli.md is out of date; run `go test ./internal/cli -run Manual -update`")
	}
}

func describe(manual *strings.Builder, cmd *cobra.Command) {
	description := cmd.Long
	if description == "" {
		description = cmd.Short + "."
	}
	fmt.Fprintf(manual, "\n%s\n", description)
	own := pflag.NewFlagSet("", pflag.ContinueOnError)
	hasFilters := cmd.Flags().Lookup("since") != nil && cmd.Name() != "ls"
	ls, _, _ := cmd.Root().Find([]string{"ls"})
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if same := ls.Flags().Lookup(f.Name); !hasFilters || same == nil || same.Usage != f.Usage || same.DefValue != f.DefValue {
			own.AddFlag(f)
		}
	})
	if hasFilters {
		manual.WriteString("\nIt takes the flags of [ls](#pi-valet-ls) too, except `--all`.\n")
	}
	if flags := own.FlagUsages(); flags != "" {
		fmt.Fprintf(manual, "\n```\n%s```\n", flags)
	}
	examples := strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n")
	fmt.Fprintf(manual, "\n```sh%s\n```\n", examples)
}
