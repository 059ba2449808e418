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
	"github.com/pi-valet/pi-valet/internal/session/search"
)

// partLimit bounds a part of a conversation unless --max-chars is given, which leastLimit bounds in turn.
const partLimit, leastLimit = 12_000, 200

type showOptions struct {
	streams        *streams
	around         search.Query
	last, maxChars count
}

func newShowCommand(streams *streams) *cobra.Command {
	opts := &showOptions{streams: streams}
	cmd := &cobra.Command{
		Use:   "show SESSION | WORDS...",
		Short: "Print a session's conversation as Markdown",
		Long: `Print the current branch of a session as Markdown: requests, replies and
summaries, and each tool call as one line. Thinking and tool output are left
out, and so are secrets. On a terminal it goes through $PAGER, or less.

Arguments that are not a session are searched for: in the picker on a terminal.
Elsewhere the best match is shown, and named on standard error. That is never
the session whose agent runs the command.

--around and --last print at most 12000 characters, unless --max-chars is given.
Matches, requests and each turn's last reply come first, and every gap is marked.`,
		Example: `  pi-valet show 019a3f2c > login-fix.md
  pi-valet show 019a3f2c --around "redirect loop"
  pi-valet show login redirect --last 2`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("give a session's file, the start of its id, or words to search for")
			} else if opts.maxChars > 0 && opts.maxChars < leastLimit {
				return fmt.Errorf("give --max-chars at least %d, or 0 for no limit", leastLimit)
			}
			return nil
		},
		ValidArgsFunction: firstArgument(completeSessions),
		RunE: func(cmd *cobra.Command, args []string) error {
			if (opts.last > 0 || !opts.around.IsEmpty()) && !cmd.Flags().Changed("max-chars") {
				opts.maxChars = partLimit
			}
			s, chosen, err := sessionToShow(streams, args)
			if err != nil || !chosen {
				return err
			}
			return runShow(opts, s)
		},
	}
	cmd.Flags().Func("around", "print only the turns around the best matches of some `words`", func(words string) (err error) {
		opts.around, err = search.Parse(words)
		return err
	})
	cmd.Flags().Var(&opts.last, "last", "print only this many turns, from the end")
	cmd.Flags().Var(&opts.maxChars, "max-chars", "print at most this many characters; 0 sets no limit")
	return cmd
}

// idShape matches what is more likely a mistyped id than a word. Without a terminal, nobody would see another session taken for it.
var idShape = text.Pattern(`(?i)^[0-9a-f][0-9a-f-]{6,}$`)

func sessionToShow(streams *streams, args []string) (s index.Session, chosen bool, err error) {
	if len(args) == 1 {
		if s, err = index.Resolve(args[0]); !isWords(args[0], s, err) || args[0] == "" || !streams.interactive() && idShape().MatchString(args[0]) {
			return s, true, err
		}
	}
	if streams.interactive() {
		return pick(streams, withQuotes(args), false)
	}
	screen, opts := &console{streams: streams}, &searchOptions{streams: streams, filters: filters{Filter: index.Filter{Except: callingSession()}, limit: 1}}
	if err := opts.parse(args); err != nil {
		return s, false, usageError{err}
	}
	list, results, nothing := opts.search(screen)
	if len(list.sessions) == 0 && len(args) == 1 && !errors.Is(err, index.ErrNoSuchID) {
		return s, true, err
	} else if len(list.sessions) == 0 {
		screen.Say(nothing + " `pi-valet ls --all` lists the sessions and their ids.")
		return s, false, exitCode(1)
	}
	s = list.sessions[0]
	screen.Say(strings.Join(append(results.Notes, fmt.Sprintf("Showing the best match, %s (%s).", s.Mention(), s.ID)), "\n"))
	return s, true, nil
}

func runShow(opts *showOptions, s index.Session) error {
	if opts.last == 0 && opts.maxChars == 0 && opts.around.IsEmpty() {
		return paged(opts.streams, func(out io.Writer) error { return writeMarkdown(out, s) })
	}
	var blocks []block
	if err := eachBlock(s, func(b block) error { blocks = append(blocks, b); return nil }); err != nil {
		return err
	}
	part, err := choosePart(blocks, int(opts.last), opts.around)
	if err != nil {
		return err
	}
	return paged(opts.streams, func(out io.Writer) error {
		_, err := io.WriteString(out, part.within(s, int(opts.maxChars)))
		return err
	})
}

func writeMarkdown(to io.Writer, s index.Session) error {
	out := bufio.NewWriter(to)
	title, facts := markdownTitle(s)
	fmt.Fprintf(out, "%s\n\n%s\n", title, facts)
	var m markdown
	// The reading stops with the first error in writing, as when the pager has quit.
	err := eachBlock(s, func(b block) error {
		_, err := out.WriteString(m.next(b))
		return err
	})
	return cmp.Or(err, out.Flush())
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
