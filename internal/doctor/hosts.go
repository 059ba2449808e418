package doctor

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/install"
)

// oldest has the first supported release of each host.
var oldest = map[host.Kind]string{host.Pi: "0.84.2", host.OMP: "18.2.3"}

const versionTimeout = 20 * time.Second

func (r *report) checkHost(target install.Target) {
	kind := target.Kind
	path, err := host.Command(kind)
	if err != nil {
		r.add("host", Advice, fmt.Sprintf("%s is not on the PATH, so the command line cannot open its sessions", kind),
			"if you use it, "+hostRemedy(err))
		return
	}
	switch version, err := askVersion(path, "--version"); {
	case err != nil:
		r.add("host", Problem, fmt.Sprintf("`%s --version` failed: %v", path, err), "run that command to see why, and repair or reinstall "+string(kind))
	case slices.Compare(numbers(version), numbers(oldest[kind])) < 0:
		remedy := "run `omp update`"
		if kind == host.Pi {
			remedy = "with Node 22.19 or later, run `npm install -g @earendil-works/pi-coding-agent@latest`"
		}
		r.add("host", Problem, fmt.Sprintf("%s is version %s; the oldest supported is %s", path, version, oldest[kind]), remedy)
	default:
		r.add("host", OK, version+" at "+path, "")
	}
}

func (r *report) checkAnyHost() {
	_, noPi := host.Command(host.Pi)
	if _, noOMP := host.Command(host.OMP); noPi != nil && noOMP != nil {
		r.add("host", Problem, "neither pi nor omp is on the PATH", "for Pi, "+hostRemedy(noPi)+"; for OMP, "+hostRemedy(noOMP))
	}
}

// hostRemedy is the second half of host.Command's error.
func hostRemedy(err error) string {
	_, remedy, _ := strings.Cut(err.Error(), ": ")
	return remedy
}

// askVersion runs a program, and returns the version that it prints.
func askVersion(program, argument string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), versionTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, argument)
	cmd.WaitDelay = time.Second
	// Bun would otherwise write a cache in the home directory.
	cmd.Env = append(cmd.Environ(), "BUN_RUNTIME_TRANSPILER_CACHE_PATH=0")
	output, err := cmd.CombinedOutput()
	if ctx.Err() != nil {
		return "", fmt.Errorf("no answer in %v", versionTimeout)
	} else if err != nil {
		return "", err
	}
	// A runtime's warnings can hold versions too, so the line must have no more than a name beside it.
	match := regexp.MustCompile(`(?m)^(?:(?:pi|omp)[ /])?v?(\d+\.\d+\.\d+\S*)\s*$`).FindSubmatch(output)
	if match == nil {
		return "", errors.New("it printed no version")
	}
	return string(match[1]), nil
}

func numbers(version string) []int {
	n := make([]int, 3)
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &n[0], &n[1], &n[2]) // askVersion has checked the form
	return n
}
