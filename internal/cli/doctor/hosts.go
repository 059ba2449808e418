package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/base/program"
	"github.com/pi-valet/pi-valet/internal/base/text"
	"github.com/pi-valet/pi-valet/internal/cli/install"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/host/pisubagents"
)

const versionTimeout = 20 * time.Second

// checkHost returns the host's version, or "" if the host cannot be used.
func (r *report) checkHost(ctx context.Context, kind host.Kind) string {
	path, err := host.Command(kind)
	if err != nil {
		r.add("host", Advice, fmt.Sprintf("%s is not on the PATH, so the command line cannot open its sessions", kind),
			"if you use it, "+host.InstallAdvice(kind))
		return ""
	}
	descriptor := kind.Descriptor()
	cmd, err := host.NewCmd(kind, "", "--version")
	version := ""
	if err == nil {
		version, err = askVersion(ctx, cmd)
	}
	switch {
	case err != nil:
		r.add("host", Problem, fmt.Sprintf("`%s` failed: %v", program.Line(path, "--version"), err), "run that command to see why, and repair or reinstall "+string(kind))
	case isOlder(version, descriptor.Oldest):
		r.add("host", Problem, fmt.Sprintf("%s is version %s; the oldest supported is %s", path, version, descriptor.Oldest), descriptor.UpdateAdvice)
	default:
		r.add("host", OK, version+" at "+path, "")
		return version
	}
	return ""
}

func (r *report) checkAnyHost() {
	if len(host.Installed()) > 0 {
		return
	}
	var names, remedies []string
	for _, kind := range host.Kinds() {
		names = append(names, string(kind))
		remedies = append(remedies, "for "+kind.Descriptor().Name+", "+host.InstallAdvice(kind))
	}
	r.add("host", Problem, "neither "+strings.Join(names, " nor ")+" is on the PATH", strings.Join(remedies, "; "))
}

// checkResetQuestions leaves out a setting that the host does not have.
func (r *report) checkResetQuestions(target install.Target, hostVersion string) {
	for _, question := range target.Kind.Descriptor().ResetQuestions {
		if !hasSetting(hostVersion, question) {
			continue
		}
		switch value := cmp.Or(target.OMPSetting(question.Setting), target.OMPSetting(question.Formerly)); {
		case slices.Contains([]string{"yes", "no", "true", "false"}, value):
			r.add("resets", OK, question.Setting+" is "+value, "")
		default:
			name := target.Kind.Descriptor().Name
			r.add("resets", Advice, fmt.Sprintf("at a %s limit %s may ask whether to spend a saved reset, and nothing resumes until you answer", question.Plan, name),
				fmt.Sprintf("before you leave %s unattended, run `%s config set %s no` (or yes, to spend them)", name, target.Command(), question.Setting))
		}
	}
}

func (r *report) checkSubagentLimits(target install.Target, packages []install.Package) {
	if !slices.ContainsFunc(packages, func(p install.Package) bool { return p.Name == pisubagents.Package }) {
		return
	}
	settings, _ := config.LoadQuota(target.AgentDir)
	hold := time.Duration(settings.HoldHours * float64(time.Hour))
	check := func(key string, limit time.Duration, effect string) {
		if limit <= hold {
			r.add("subagents", Advice, fmt.Sprintf("after %s pi-subagents %s, even while that waits for its quota", text.Span(limit), effect),
				fmt.Sprintf("for waits as long as holdHours, set %s to %d in %s", key, (hold+limit).Milliseconds(), pisubagents.ConfigFile(target.AgentDir)))
		}
	}
	check(`"timeoutMs"`, pisubagents.Timeout(target.AgentDir), "ends a subagent")
	check(`"needsAttentionAfterMs" under "control"`, pisubagents.QuietLimit(target.AgentDir), "has the parent's model look into a silent subagent")
}

// hasSetting takes a host of unknown version for one that has the older settings.
func hasSetting(version string, question host.ResetQuestion) bool {
	if version == "" {
		return question.Until != ""
	}
	return !isOlder(version, question.Since) && (question.Until == "" || isOlder(version, question.Until))
}

// askVersion runs a program, and returns the version that it prints.
func askVersion(ctx context.Context, cmd *exec.Cmd) (string, error) {
	// Bun would otherwise write a cache in the home directory.
	cmd.Env = append(cmd.Environ(), "BUN_RUNTIME_TRANSPILER_CACHE_PATH=0")
	output, err := program.Output(ctx, cmd, versionTimeout)
	if err != nil {
		return "", err
	}
	// A runtime's warnings can hold versions too, so the line must have no more than a name beside it.
	match := regexp.MustCompile(`(?m)^(?:(?:pi|omp)[ /])?v?(\d+\.\d+\.\d+\S*)\s*$`).FindStringSubmatch(output)
	if match == nil {
		return "", errors.New("it printed no version")
	}
	return match[1], nil
}

func isOlder(version, than string) bool { return slices.Compare(numbers(version), numbers(than)) < 0 }

func numbers(version string) []int {
	n := make([]int, 3)
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &n[0], &n[1], &n[2]) // what is not a number counts as 0
	return n
}
