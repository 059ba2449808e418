// Package doctor checks what pi-valet depends on. It repairs nothing and reads no credentials.
package doctor

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pi-valet/pi-valet/internal/cli/install"
	"github.com/pi-valet/pi-valet/internal/config"
	"github.com/pi-valet/pi-valet/internal/host"
	"github.com/pi-valet/pi-valet/internal/host/replaced"
)

// Status is how a check came out.
type Status string

// The statuses. Only a Problem keeps pi-valet from working as it should.
const (
	OK      Status = "ok"
	Advice  Status = "advice"
	Problem Status = "problem"
)

// Finding is the result of one check.
type Finding struct {
	// Section is the host that it is about, or General.
	Section string `json:"section"`
	Check   string `json:"check"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	// Remedy is a clause, such as "run `pi-valet install`". It is empty only if the status is OK.
	Remedy string `json:"remedy"`
}

// General is the section of the findings that are about no one host.
const General = "General"

type report struct {
	section  string
	findings []Finding
}

func (r *report) add(check string, status Status, message, remedy string) {
	r.findings = append(r.findings, Finding{r.section, check, status, message, remedy})
}

// Run makes every check.
func Run(ctx context.Context) []Finding {
	var r report
	versions := map[host.Kind]string{}
	for _, target := range install.Targets() {
		r.section = target.Host()
		if _, checked := versions[target.Kind]; !checked {
			versions[target.Kind] = r.checkHost(ctx, target.Kind)
		}
		packages, err := target.Packages(ctx)
		if err == nil || len(packages) > 0 {
			r.checkCopies(ctx, target, packages, versions[target.Kind])
		} else {
			r.add("extension", Advice, "pi-valet is not in "+target.Folder(), "run `pi-valet install`, unless you installed it as a package")
		}
		r.checkConfig(target)
		if err == nil {
			r.checkReplaced(packages)
		} else {
			r.add("replaced", Advice, fmt.Sprintf("%s cannot be asked for its extensions (%v), so other copies and replaced extensions are not seen", target.Host(), err),
				"see that `"+target.Command()+"` starts, and update pi-valet")
		}
		r.checkSubagentLimits(target, packages)
		r.checkResetQuestions(target, versions[target.Kind])
	}
	r.section = General
	r.checkAnyHost()
	r.checkCache()
	r.checkLeases()
	r.checkAwake()
	r.checkHerdr()
	r.checkLog()
	return r.findings
}

func (r *report) checkConfig(target install.Target) {
	naming, problems := config.LoadNaming(target.AgentDir)
	r.addConfig(filepath.Join(target.AgentDir, "session-namer.json"), naming.Enabled, problems)
	quota, problems := config.LoadQuota(target.AgentDir)
	r.addConfig(filepath.Join(target.AgentDir, "quota-auto-continue.json"), quota.Enabled, problems)
}

func (r *report) addConfig(path string, enabled bool, problems []config.Problem) {
	if !enabled {
		r.add("config", Advice, path+" turns its job off", `set "enabled" to true to turn it on`)
	}
	for _, problem := range problems {
		remedy := "correct or delete that key"
		if problem.Unreadable {
			remedy = "correct the file, or delete it to use the defaults"
		}
		r.add("config", Problem, problem.Message, remedy)
	}
	if len(problems) > 0 || !enabled {
		return
	}
	if _, err := os.Stat(path); err != nil {
		r.add("config", OK, "no "+filepath.Base(path)+", so the defaults apply", "")
	} else {
		r.add("config", OK, path, "")
	}
}

func (r *report) checkReplaced(packages []install.Package) {
	before := len(r.findings)
	for _, p := range packages {
		if old, ok := replaced.Named(p.Name); ok {
			r.add("replaced", Problem, fmt.Sprintf("%s is still installed, so pi-valet leaves %s to it", old.Package, old.Job), p.Removal)
		}
	}
	if len(r.findings) == before {
		r.add("replaced", OK, "none of the extensions that pi-valet replaces is installed", "")
	}
}
