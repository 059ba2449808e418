package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
	"github.com/pi-valet/pi-valet/internal/base/program"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/cli/doctor"
	"github.com/pi-valet/pi-valet/internal/cli/install"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/host/replaced"
	"github.com/pi-valet/pi-valet/internal/protocol"
	"github.com/pi-valet/pi-valet/internal/recovery/resume"
	"github.com/pi-valet/pi-valet/internal/recovery/waitlist"
	"github.com/pi-valet/pi-valet/internal/session/index"
)

// installer runs install or uninstall. It goes on after a failure, so that one host does not hold up the others.
type installer struct {
	streams         *streams
	binDir          string
	changed, failed bool
}

func newInstallCommand(streams *streams) *cobra.Command {
	in := installer{streams: streams}
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Install or upgrade the extension in Pi and OMP",
		Long: `Install or upgrade the extension, with a copy of this binary, in every host found:
Pi, OMP and OMP's profiles, or the directory that PI_CODING_AGENT_DIR names.
With no host found, it is put where Pi will look.

It goes into extensions/pi-valet in each agent directory. A folder of that name
that this command did not make is left alone. Running hosts keep their waits.

It then starts each host, as doctor does, to see that the extension loads.
If a host refuses it, that host's error is printed and the exit code is 1.`,
		Example: `  pi-valet install
  ./pi-valet install --bin-dir ~/.local/bin`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(*cobra.Command, []string) error { return interruptible(in.install) },
	}
	cmd.Flags().StringVar(&in.binDir, "bin-dir", "", "also put the pi-valet command in `DIR`")
	return cmd
}

func newUninstallCommand(streams *streams) *cobra.Command {
	in := installer{streams: streams}
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Remove what install wrote",
		Long: `Remove the files that install wrote, from every host found. It first cancels the
waits of pi-valet resume and of scripts, and lists their sessions.
Sessions, their names and the two settings files stay.`,
		Example: `  pi-valet uninstall
  pi-valet uninstall --bin-dir ~/.local/bin`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(*cobra.Command, []string) error { return interruptible(in.uninstall) },
	}
	cmd.Flags().StringVar(&in.binDir, "bin-dir", "", "also remove the pi-valet command from `DIR`")
	return cmd
}

func (in *installer) install(ctx context.Context) error {
	binary, err := install.OwnBinary()
	if err != nil {
		return err
	}
	targets := install.Targets()
	if len(targets) == 0 {
		kind := host.Kinds()[0]
		dir, err := host.AgentDir(kind)
		if err != nil {
			return err
		}
		targets = []install.Target{{Kind: kind, AgentDir: dir}}
	}
	var served []install.Target
	for _, group := range byFolder(targets) {
		outcome, err := group[0].Install(binary)
		if err == nil {
			served = append(served, group...)
		}
		in.tell(outcome, err, "the extension for "+hostNames(group), group[0].Folder())
	}
	check := "pi-valet doctor"
	var notes []string
	if in.binDir != "" {
		path := in.commandPath()
		outcome, err := install.AddCommand(path, binary)
		in.tell(outcome, err, "the command", path)
		if note := pathNote(path); err == nil && note != "" {
			notes, check = append(notes, note), tilde(program.Line(path, "doctor"))
		}
	} else if _, err := program.Find(install.Name); err != nil {
		check = program.Line(os.Args[0], "doctor")
	}
	in.clearOldBinaries(targets)
	for _, note := range append(notes, conflicts(ctx, targets)...) {
		in.note("%s", note)
	}
	if err := in.load(ctx, served); err != nil {
		return err
	}
	if in.failed {
		return exitCode(1)
	}

	if len(host.Installed()) == 0 {
		in.note("No host is on your PATH yet. pi-valet needs one of them:")
		for _, kind := range host.Kinds() {
			_, missing := host.Command(kind)
			in.say("  %v", missing)
		}
		in.say("If yours is not among those served above, install pi-valet again once it is there.")
	} else if in.changed {
		in.note("pi-valet %s loads when a host next starts. A running Pi takes it with /reload.", protocol.Version)
	}
	in.say("To check the setup, run `%s`.", check)
	return nil
}

// load tries the extension in each host that can be started.
func (in *installer) load(ctx context.Context, targets []install.Target) error {
	onPath := host.Installed()
	for _, target := range targets {
		if !slices.Contains(onPath, target.Kind) {
			continue
		}
		findings, refused := doctor.Load(ctx, target)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		in.failed = in.failed || refused
		for _, f := range findings {
			if f.Status == doctor.OK {
				in.say("%s.", f.Message)
			} else {
				in.streams.warn(fmt.Errorf("%s\nFix: %s", tilde(f.Message), tilde(f.Remedy)))
			}
		}
	}
	return nil
}

// endWaiters cancels the waits of `pi-valet resume` and of scripts, which would run their turns after `cancel` has gone.
func (in *installer) endWaiters(ctx context.Context) {
	list := waitlist.Load(index.List(in.streams.warn), time.Now())
	for _, c := range resume.Cancel(ctx, list.Unattended()) {
		switch {
		case c.Err != nil:
			in.failed = true
			in.streams.warn(fmt.Errorf("nothing is removed, as the waiter of %s cannot be ended: %w", called(c.Session), c.Err))
		case c.StillRuns:
			in.say("%s: %s", called(c.Session), stillRuns)
		default:
			in.say("Ended its waiter, so this session is left stopped: %s", called(c.Session))
		}
	}
}

func (in *installer) uninstall(ctx context.Context) error {
	if in.endWaiters(ctx); in.failed {
		return exitCode(1)
	}
	targets := install.Targets()
	for _, group := range byFolder(targets) {
		if outcome, err := group[0].Uninstall(); outcome == install.Removed || err != nil {
			in.tell(outcome, err, "the extension for "+hostNames(group), group[0].Folder())
		}
	}
	if in.binDir != "" {
		if outcome, err := install.RemoveCommand(in.commandPath()); outcome == install.Removed || err != nil {
			in.tell(outcome, err, "the command", in.commandPath())
		}
	}
	if in.failed {
		return exitCode(1)
	}
	if in.changed {
		in.note("Your sessions and settings stay. A running host keeps pi-valet, and any wait, until it is restarted.")
	} else {
		in.say("Nothing that `pi-valet install` wrote was found.")
	}
	for _, old := range in.clearOldBinaries(targets) {
		in.say("Windows cannot delete a program that runs. Delete this one once it has ended: %s", old)
	}
	for _, target := range targets {
		packages, _ := target.Packages(ctx)
		for _, p := range packages {
			if p.Name == install.Name {
				in.say("%s still has a copy that was installed another way. To remove it, %s.", target.Host(), p.Removal)
			}
		}
	}
	return nil
}

// clearOldBinaries returns those that still run.
func (in *installer) clearOldBinaries(targets []install.Target) (running []string) {
	for _, target := range targets {
		running = append(running, install.ClearOldBinaries(target.Binary())...)
	}
	if in.binDir != "" {
		running = append(running, install.ClearOldBinaries(in.commandPath())...)
	}
	slices.Sort(running)
	return slices.Compact(running)
}

func (in *installer) commandPath() string {
	dir, _ := appdir.ExpandHome(in.binDir)
	dir, _ = filepath.Abs(dir)
	return filepath.Join(dir, install.ThisPlatform().Executable())
}

func (in *installer) tell(outcome install.Outcome, err error, what, path string) {
	if err != nil {
		in.failed = true
		in.streams.warn(err)
		return
	}
	in.changed = in.changed || outcome != install.Unchanged
	sentences := map[install.Outcome]string{
		install.Created: "Installed %s: %s", install.Updated: "Updated %s: %s", install.Removed: "Removed %s: %s",
		install.Unchanged: "Kept %s, which is up to date: %s",
	}
	in.say(sentences[outcome], what, tilde(path))
}

func (in *installer) say(format string, args ...any) {
	fmt.Fprintln(in.streams.out, text.Verbatim(fmt.Sprintf(format, args...)))
}

// note is say, as a paragraph of its own.
func (in *installer) note(format string, args ...any) {
	fmt.Fprintln(in.streams.out)
	in.say(format, args...)
}

// pathNote says why typing pi-valet would not run the command at path, if it would not.
func pathNote(path string) string {
	dir := filepath.Dir(path)
	if !install.OnPath(dir) {
		return tilde(dir) + " is not on your PATH. Add it there, in your shell's profile, to run pi-valet by name."
	}
	found, _ := program.Find(install.Name)
	first, _ := os.Stat(found)
	if ours, _ := os.Stat(path); first != nil && !os.SameFile(first, ours) {
		return tilde(found) + " comes first on your PATH. Remove it to run this one by name."
	}
	return ""
}

// conflicts tells of what would keep pi-valet from its jobs: a setting, or another extension that does them.
func conflicts(ctx context.Context, targets []install.Target) []string {
	var notes []string
	for _, target := range targets {
		// A host that cannot be asked is for doctor to report.
		packages, _ := target.Packages(ctx)
		if target.IsTurnedOff(packages) {
			notes = append(notes, fmt.Sprintf("%s is set not to load pi-valet. Turn it on in the settings in %s.", target.Host(), target.AgentDir))
		}
		for _, p := range packages {
			if old, ok := replaced.Named(p.Name); ok {
				notes = append(notes, fmt.Sprintf("%s still has %s, so pi-valet leaves %s to it. To change over, %s.", target.Host(), old.Package, old.Job, p.Removal))
			} else if p.Name == install.Name && p.Path != target.Folder() {
				notes = append(notes, fmt.Sprintf("%s has another copy of pi-valet, and only the first to load works. To remove it, %s.", target.Host(), p.Removal))
			}
		}
	}
	return notes
}

// byFolder groups the hosts that share an agent directory.
func byFolder(targets []install.Target) [][]install.Target {
	var groups [][]install.Target
	for _, target := range targets {
		if i := slices.IndexFunc(groups, func(g []install.Target) bool { return g[0].AgentDir == target.AgentDir }); i >= 0 {
			groups[i] = append(groups[i], target)
		} else {
			groups = append(groups, []install.Target{target})
		}
	}
	return groups
}

func hostNames(targets []install.Target) string {
	var names []string
	for _, target := range targets {
		names = append(names, target.Host())
	}
	return strings.Join(names, " and ")
}
