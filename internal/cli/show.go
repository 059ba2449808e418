package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/base/program"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/session/index"
	"github.com/pi-valet/pi-valet/internal/session/transcript"
)

func newShowCommand(streams *streams) *cobra.Command {
	return &cobra.Command{
		Use:   "show SESSION",
		Short: "Print a session's conversation as Markdown",
		Long: `Print the current branch of a session as Markdown: requests, replies and
summaries, and each tool call as one line. Thinking and tool output are left
out, and so are secrets.

On a terminal it goes through $PAGER, or less.`,
		Example: `  pi-valet show 019a3f2c
  pi-valet show 019a3f2c > login-fix.md`,
		Args:              oneSession,
		ValidArgsFunction: firstArgument(completeSessions),
		RunE: func(_ *cobra.Command, args []string) error {
			s, err := index.Resolve(args[0])
			if err != nil {
				return err
			}
			return paged(streams, func(out io.Writer) error { return writeMarkdown(out, s) })
		},
	}
}

func oneSession(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("give one session: its file, or the start of its id")
	}
	return nil
}

func writeMarkdown(to io.Writer, s index.Session) error {
	out := bufio.NewWriter(to)
	fmt.Fprintf(out, "# %s\n\n%s · %s · %s · %s\n", s.Label(), s.Host, codeSpan(text.Line(s.ID)), codeSpan(text.Line(s.Cwd)),
		s.CreatedAt.Local().Format("2006-01-02 15:04"))
	var speaker string
	inList := false
	err := transcript.Walk(s.Path, func(step transcript.Step) error {
		shown := index.ShowStep(step)
		if shown.IsEmpty() {
			return nil
		}
		if shown.Speaker != speaker || shown.Speaker != index.Assistant {
			speaker, inList = shown.Speaker, false
			fmt.Fprintf(out, "\n## %s\n", speaker)
		}
		if shown.Text != "" {
			inList = false
			fmt.Fprintf(out, "\n%s\n", withClosedFence(shown.Text))
		}
		for _, call := range shown.Calls {
			if !inList {
				inList = true
				fmt.Fprintln(out)
			}
			fmt.Fprintln(out, strings.TrimSpace("- "+call.Tool+" "+codeSpan(call.Targets)))
		}
		if shown.Ending != "" {
			inList = false
			fmt.Fprintf(out, "\n> %s\n", shown.Ending)
		}
		// Writing nothing returns any earlier error, so the reading stops when the pager has quit.
		_, err := out.Write(nil)
		return err
	})
	return cmp.Or(err, out.Flush())
}

// codeSpan quotes text so that no character of it counts as Markdown.
func codeSpan(s string) string {
	if s == "" {
		return ""
	}
	ticks := "`"
	for strings.Contains(s, ticks) {
		ticks += "`"
	}
	if len(ticks) > 1 {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

// withClosedFence ends a code block that a message left open, which would swallow the rest of the conversation.
func withClosedFence(message string) string {
	var open string
	for line := range strings.Lines(message) {
		line = strings.TrimSpace(line)
		rest := strings.TrimLeft(line, "`")
		switch fence := strings.TrimSuffix(line, rest); {
		case open == "" && len(fence) >= 3 && !strings.Contains(rest, "`"):
			open = fence
		case len(fence) >= len(open) && rest == "":
			open = ""
		}
	}
	return strings.TrimSuffix(message+"\n"+open, "\n")
}

// paged sends what write writes through the user's pager, if the output is a terminal and there is one.
func paged(streams *streams, write func(io.Writer) error) error {
	pager := pagerCommand()
	if !streams.outTTY || isDumb() || pager == nil {
		return write(streams.out)
	}
	pager.Stdout, pager.Stderr = streams.out, streams.err
	// With these options, less does not take over the screen for a short text.
	pager.Env = append([]string{"LESS=FRX"}, pager.Environ()...)
	input, err := pager.StdinPipe()
	if err == nil {
		err = pager.Start()
	}
	if err != nil {
		return err
	}
	// Ctrl-C is the pager's to handle.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	// Writing fails once the user has quit the pager, with another error on each system.
	err = write(input)
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Op == "write" {
		err = nil
	}
	input.Close()
	if failure := pager.Wait(); failure != nil {
		return fmt.Errorf("the pager failed (%w); set PAGER to another, or to nothing", failure)
	}
	return err
}

// pagerCommand returns nil if PAGER is set to nothing, or if there is no pager.
func pagerCommand() *exec.Cmd {
	line, isSet := os.LookupEnv("PAGER")
	cmd := program.Command(context.Background(), "less")
	if isSet {
		cmd = program.Shell(context.Background(), line)
	}
	if cmd.Err != nil || isSet && strings.TrimSpace(line) == "" {
		return nil
	}
	return cmd
}
