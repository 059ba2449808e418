package host

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pi-valet/pi-valet/internal/base/appdir"
)

// role says what becomes of a host's flag when its session is run again.
type role int

const (
	// withheld is for a flag whose value must not be stored, or that is not known to be safe to repeat.
	withheld role = iota
	// repeated is for one that limits or instructs the agent, and that the session's file does not bring back.
	repeated
	// dropped is for the rest. Tools, trust, approval and the model are read from the running host, since they can change in it.
	dropped
)

var shortFlags = map[string]string{
	"-e": "--extension", "-t": "--tools", "-xt": "--exclude-tools", "-nt": "--no-tools", "-nbt": "--no-builtin-tools",
	"-ne": "--no-extensions", "-ns": "--no-skills", "-np": "--no-prompt-templates", "-nc": "--no-context-files",
	"-a": "--approve", "-na": "--no-approve", "-p": "--print", "-c": "--continue", "-r": "--resume", "-n": "--name",
}

// flagGroup is some flags, separated by spaces, that are treated alike.
type flagGroup struct {
	role       role
	takesValue bool
	names      string
}

const withValue, noValue = true, false

// commonFlags mean the same to every host that has them.
var commonFlags = []flagGroup{
	{repeated, withValue, `--extension --system-prompt --append-system-prompt --skill --prompt-template
		--exclude-tools --hook --trusted-extension --plugin-dir --config --add-dir --skills --max-time --service-tier --smol --slow`},
	{repeated, noValue, `--no-extensions --no-skills --no-prompt-templates --no-context-files --no-builtin-tools
		--no-mcp --no-lsp --no-pty --no-rules --offline`},
	{dropped, withValue, `--mode --provider --model --models --thinking --tools --approval-mode --name --session --session-id
		--fork --session-dir --theme --use-theme --tui-mode --cwd --profile --provider-session-id --prompt-cache-key`},
	{dropped, noValue, `--print --continue --resume --no-tools --approve --no-approve --auto-approve --yolo --allow-home
		--no-session --no-themes --verbose --no-title --hide-thinking --print-thoughts --from-claude --from-codex --wait-for-quota`},
	{withheld, withValue, `--api-key`},
}

// lookUpFlag takes a flag that it does not know for an extension's.
func lookUpFlag(kind Kind, name string) (r role, takesValue bool) {
	for _, group := range append(kind.Descriptor().flags, commonFlags...) {
		if slices.Contains(strings.Fields(group.names), name) {
			return group.role, group.takesValue
		}
	}
	return withheld, noValue
}

// Arg is a flag, by its long name and with its value, or a word of a host's command line that is no flag.
type Arg struct {
	// Flag is empty for a word, which is then Value.
	Flag, Value string
	hasValue    bool
	role        role
}

// Args is a host's command line.
type Args []Arg

// ParseArgs reads a command line that was typed in dir. Paths in flags that are repeated become absolute.
func ParseArgs(kind Kind, words []string, dir string) Args {
	var args Args
	flagsEnded := false
	for i := 0; i < len(words); i++ {
		name, value, joined := strings.Cut(words[i], "=")
		flagsEnded = flagsEnded || words[i] == "--"
		if flagsEnded || !strings.HasPrefix(name, "-") || strings.ContainsAny(name, " \n") {
			args = append(args, Arg{Value: words[i], role: dropped})
			continue
		}
		if long, ok := shortFlags[name]; ok {
			name = long
		}
		r, takesValue := lookUpFlag(kind, name)
		if takesValue && !joined && i+1 < len(words) {
			i++
			value, joined = words[i], true
		}
		if r == repeated && name != "--tools" {
			value = absoluteIfPath(value, dir)
		}
		args = append(args, Arg{Flag: name, Value: value, hasValue: joined, role: r})
	}
	return args
}

func absoluteIfPath(value, dir string) string {
	if expanded, _ := appdir.ExpandHome(value); expanded != value {
		return expanded
	}
	path := filepath.Join(dir, value)
	// A script that is gone by now is a path all the same.
	isScript := (filepath.Ext(value) == ".ts" || filepath.Ext(value) == ".js") && !strings.ContainsAny(value, ": ")
	if _, err := os.Stat(path); (err != nil && !isScript) || value == "" || filepath.IsAbs(value) {
		return value
	}
	return path
}

// Has reports whether any of the flags is given.
func (args Args) Has(flags ...string) bool {
	return slices.ContainsFunc(args, func(a Arg) bool { return slices.Contains(flags, a.Flag) })
}

// Value returns the value that a flag has last, or "".
func (args Args) Value(flag string) string {
	for _, a := range slices.Backward(args) {
		if a.Flag == flag {
			return a.Value
		}
	}
	return ""
}

// Without returns the command line less some flags.
func (args Args) Without(flags ...string) Args {
	return slices.DeleteFunc(slices.Clone(args), func(a Arg) bool { return slices.Contains(flags, a.Flag) })
}

// KeepingExtensions spells "no tools" in a way that leaves the host's extensions on.
func (args Args) KeepingExtensions(kind Kind) Args {
	if !kind.Descriptor().NoToolsIsAnEmptyList || !args.Has("--no-tools") {
		return args
	}
	if args = args.Without("--no-tools"); args.Has("--tools") {
		return args
	}
	return append(args, ParseArgs(kind, []string{"--tools", ""}, "")...)
}

// Repeated returns the flags to give again when the session is run again.
func (args Args) Repeated() Args {
	return slices.DeleteFunc(slices.Clone(args), func(a Arg) bool { return a.role != repeated })
}

// Withheld names the flags that only the user can give again, such as an extension's own.
func (args Args) Withheld() []string {
	var flags []string
	for _, a := range args {
		if a.role == withheld {
			flags = append(flags, a.Flag)
		}
	}
	return flags
}

// WithheldValues returns the values of those flags. The word after one is its value, if it takes any.
func (args Args) WithheldValues() map[string]string {
	values := map[string]string{}
	for i, a := range args {
		if !a.hasValue && i+1 < len(args) && args[i+1].Flag == "" {
			a.Value = args[i+1].Value
		}
		if a.role == withheld && a.Value != "" && a.Flag != "--api-key" {
			values[a.Flag] += a.Value
		}
	}
	return values
}

// MayBeDropped reports whether the agent may do no more without a repeated flag, or would show that in its tools.
func (a Arg) MayBeDropped() bool {
	return slices.Contains(strings.Fields(`--add-dir --skill --prompt-template --no-prompt-templates --offline --smol --slow --service-tier
		--warn-cost --exclude-tools --no-builtin-tools`), a.Flag)
}

// Keeps reports whether a flag sets the same limit as another, or a lower one.
func (a Arg) Keeps(other Arg) bool {
	limit, err := strconv.ParseFloat(a.Value, 64)
	otherLimit, otherErr := strconv.ParseFloat(other.Value, 64)
	isLower := strings.HasPrefix(a.Flag, "--max-") && err == nil && otherErr == nil && 0 < limit && limit < otherLimit
	return a.Flag == other.Flag && (a.Value == other.Value || isLower)
}

// Widens reports whether a repeated flag can let the agent do more.
func (a Arg) Widens() bool { return a.Flag == "--add-dir" || a.Flag == "--config" }

// Words writes the command line out.
func (args Args) Words() []string {
	var words []string
	for _, a := range args {
		switch {
		case a.Flag == "":
			words = append(words, a.Value)
		case !a.hasValue:
			words = append(words, a.Flag)
		case a.role == withheld && a.Flag != "--api-key":
			words = append(words, a.Flag+"="+a.Value)
		default:
			words = append(words, a.Flag, a.Value)
		}
	}
	return words
}
