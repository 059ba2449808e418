package host

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// flag says what becomes of a host's flag when its session is run again.
type flag struct {
	takesValue bool
	// repeat is set for a flag that limits or instructs the agent, and that the session's file does not bring back.
	repeat bool
	// withhold is set for one that matters as much, but whose value must not be stored or is not known to be safe to repeat.
	withhold bool
}

func lookUpFlag(kind Kind, name string) (flag, bool) {
	in := func(names string) bool { return slices.Contains(strings.Fields(names), name) }
	switch {
	case in(`-e --extension --system-prompt --append-system-prompt --skill --prompt-template --exclude-tools -xt
		--hook --trusted-extension --plugin-dir --config --add-dir --skills --max-time --service-tier --smol --slow`):
		return flag{takesValue: true, repeat: true}, true
	case in(`--no-extensions -ne --no-skills -ns --no-prompt-templates -np --no-context-files -nc --no-builtin-tools -nbt
		--no-mcp --no-lsp --no-pty --no-rules --offline --allow-home`):
		return flag{repeat: true}, true
	case in(`--api-key`):
		return flag{takesValue: true, withhold: true}, true
	// Tools, trust, approval and the model are read from the running host, since they can change in it.
	case in(`--mode --provider --model --models --thinking --tools -t --approval-mode --name -n --session --session-id
		--fork --session-dir --theme --use-theme --tui-mode --cwd --profile --provider-session-id --prompt-cache-key`):
		return flag{takesValue: true}, true
	case in(`-p --print -c --continue -r --resume --no-tools -nt --approve -a --no-approve -na --auto-approve --yolo
		--no-session --no-themes --verbose --no-title --hide-thinking --print-thoughts --from-claude --from-codex`):
		return flag{}, true
	// On Pi, --plan can only be an extension's.
	case kind == OMP && name == "--plan":
		return flag{takesValue: true, repeat: true}, true
	}
	return flag{}, false
}

// GuardArgs picks, from a host's command line, the arguments to repeat when its session is run again, with
// paths made absolute. Withheld names the flags that only the user can give again, such as an extension's own.
func GuardArgs(kind Kind, args []string, launchDir string) (repeat, withheld []string) {
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		name, value, joined := strings.Cut(args[i], "=")
		if !strings.HasPrefix(name, "-") || strings.ContainsAny(name, " \n") {
			continue
		}
		f, known := lookUpFlag(kind, name)
		if f.takesValue && !joined && i+1 < len(args) {
			i++
			value = args[i]
		}
		switch {
		case !known || f.withhold:
			withheld = append(withheld, name)
		case f.repeat && f.takesValue:
			repeat = append(repeat, name, absoluteIfPath(value, launchDir))
		case f.repeat:
			repeat = append(repeat, name)
		}
	}
	return repeat, withheld
}

func absoluteIfPath(value, dir string) string {
	path := filepath.Join(dir, value)
	if _, err := os.Stat(path); err != nil || value == "" || filepath.IsAbs(value) {
		return value
	}
	return path
}
