package cli

import (
	"context"
	"fmt"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/cli/doctor"
	"github.com/pi-valet/pi-valet/internal/protocol"
)

type doctorOptions struct {
	streams *streams
	json    bool
}

func newDoctorCommand(streams *streams) *cobra.Command {
	opts := doctorOptions{streams: streams}
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the setup, and say how to fix it",
		Long: `Check the hosts, the extension and its binary, both settings files, extensions
that pi-valet replaces, the cache and lease directories, whether the machine
can be kept awake, and Herdr.

It starts each host, headless and without a session or a model request,
to see whether the installed extension works there. It repairs nothing and
reads no credentials. It exits with 1 if there is a problem; advice alone is
not one.

--json prints an object with the fields version, ok and findings. Each finding
has a section, check, status (ok, advice or problem), message and remedy.`,
		Example: `  pi-valet doctor
  pi-valet doctor --json | jq '.findings[] | select(.status != "ok")'`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			return interruptible(func(ctx context.Context) error { return runDoctor(ctx, opts) })
		},
	}
	cmd.Flags().BoolVar(&opts.json, "json", false, "print JSON")
	return cmd
}

func runDoctor(ctx context.Context, opts doctorOptions) error {
	findings := doctor.Run(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	problems := 0
	for _, finding := range findings {
		if finding.Status == doctor.Problem {
			problems++
		}
	}
	if !opts.json {
		printFindings(opts.streams, findings, problems)
	} else if err := opts.streams.printJSON(map[string]any{"version": protocol.Version, "ok": problems == 0, "findings": findings}); err != nil {
		return err
	}
	if problems > 0 {
		return exitCode(1)
	}
	return nil
}

func printFindings(streams *streams, findings []doctor.Finding, problems int) {
	colors := map[doctor.Status]ansi.Color{doctor.OK: ansi.Green, doctor.Advice: ansi.Yellow, doctor.Problem: ansi.Red}
	fmt.Fprintln(streams.out, "pi-valet", protocol.Version)
	section := ""
	for _, f := range findings {
		if f.Section != section {
			section = f.Section
			fmt.Fprintf(streams.out, "\n%s\n", streams.styled(ansi.Style{}.Bold(), text.Line(section)))
		}
		status := streams.styled(ansi.Style{}.ForegroundColor(colors[f.Status]), fmt.Sprintf("%-7s", f.Status))
		fmt.Fprintf(streams.out, "  %s  %-9s  %s\n", status, f.Check, text.Line(tilde(f.Message)))
		if f.Remedy != "" {
			fmt.Fprintf(streams.out, "%22sFix: %s\n", "", text.Line(tilde(f.Remedy)))
		}
	}
	if problems == 0 {
		fmt.Fprintln(streams.out, "\nNo problems.")
	} else {
		fmt.Fprintf(streams.out, "\n%s.\n", text.Count(problems, "problem"))
	}
}
