package host

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pi-valet/pi-valet/internal/base/usertest"
)

// newHome starts from no settings at all, with the given directories.
func newHome(t *testing.T, dirs ...string) (at func(string) string) {
	home := usertest.NewHome(t)
	t.Chdir(home)
	at = func(path string) string { return filepath.Join(home, path) }
	for _, dir := range dirs {
		if err := os.MkdirAll(at(dir), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return at
}

func TestAgentDir(t *testing.T) {
	for env, want := range map[string][2]string{
		"":                                     {".pi/agent", ".omp/agent"},
		"PI_CODING_AGENT_DIR=~/a":              {"a", "a"},
		"PI_CODING_AGENT_DIR=a OMP_PROFILE=w":  {"a", ".omp/profiles/w/agent"},
		"PI_PROFILE=w PI_CONFIG_DIR=.other":    {".pi/agent", ".other/profiles/w/agent"},
		"PI_PROFILE=w OMP_PROFILE=default":     {".pi/agent", ".omp/agent"},
		"OMP_PROFILE=../../somewhere/or/other": {".pi/agent", ".omp/agent"},
	} {
		t.Run(env, func(t *testing.T) {
			at := newHome(t)
			for setting := range strings.FieldsSeq(env) {
				name, value, _ := strings.Cut(setting, "=")
				t.Setenv(name, value)
			}
			for i, kind := range []Kind{Pi, OMP} {
				if got, err := AgentDir(kind); got != at(want[i]) || err != nil {
					t.Errorf("%s: got %s, %v; want %s", kind, got, err, want[i])
				}
			}
		})
	}
}

func TestNoHome(t *testing.T) {
	newHome(t)
	usertest.SetHome(t, "")
	if _, err := AgentDir(Pi); err == nil || !strings.Contains(err.Error(), agentDirVar) || len(Stores()) > 0 {
		t.Errorf("got %v and %v", err, Stores())
	}
}

func TestStores(t *testing.T) {
	at := newHome(t, "both/sessions", "flat", "set", "local", ".pi/agent/sessions", ".omp/agent/sessions",
		".omp/profiles/w/agent/sessions", "data/omp/sessions", "data/omp/profiles/w/sessions")
	t.Setenv(agentDirVar, at("both"))
	t.Setenv(sessionDirVar, "~/flat")
	t.Setenv("XDG_DATA_HOME", at("data"))
	for path, settings := range map[string]string{
		"both/settings.json": "\ufeff" + `{"sessionDir":"~/set"}`, ".pi/settings.json": `{"sessionDir":"local"}`,
	} {
		if err := os.WriteFile(at(path), []byte(settings), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got := map[string]map[Kind]string{}
	for _, store := range Stores() {
		got[store.Dir] = store.AgentDirs
	}
	want := map[string]map[Kind]string{
		at("both/sessions"):                  {Pi: at("both"), OMP: at("both")},
		at("flat"):                           {Pi: at("both"), OMP: at("both")},
		at("set"):                            {Pi: at("both")},
		at("local"):                          {Pi: at("both")},
		at(".pi/agent/sessions"):             {Pi: at(".pi/agent")},
		at(".omp/agent/sessions"):            {OMP: at(".omp/agent")},
		at("data/omp/sessions"):              {OMP: at(".omp/agent")},
		at(".omp/profiles/w/agent/sessions"): {OMP: at(".omp/profiles/w/agent")},
		at("data/omp/profiles/w/sessions"):   {OMP: at(".omp/profiles/w/agent")},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestOMPTakesItsDirectoriesFromDotenvFiles(t *testing.T) {
	at := newHome(t, "project", ".omp/agent", "from home/sessions", "from-root/sessions", "from-project/sessions", "data/omp/sessions")
	t.Chdir(at("project"))
	write := func(path, content string) {
		if err := os.WriteFile(at(path), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(agentDir string, stores ...string) {
		t.Helper()
		if got, _ := AgentDir(OMP); got != at(agentDir) {
			t.Errorf("the agent directory is %s, want %s", got, agentDir)
		}
		var got []string
		for _, store := range Stores() {
			got = append(got, filepath.ToSlash(strings.TrimPrefix(store.Dir, at("")+string(filepath.Separator))))
		}
		if !slices.Equal(got, stores) {
			t.Errorf("the stores are %q, want %q", got, stores)
		}
	}
	write(".env", "\ufeffexport PI_CODING_AGENT_DIR = \"~/from home\" # mine\r\n# PI_CODING_AGENT_DIR=no\r\nKEY=k\r\n")
	expect("from home", "from home/sessions")
	if got, _ := AgentDir(Pi); got != at(".pi/agent") {
		t.Errorf("Pi, which reads no .env, got %s", got)
	}
	write(".omp/.env", "OMP_CODING_AGENT_DIR="+at("from-root")+" \r\nPI_CODING_AGENT_DIR=outranked")
	write(".omp/agent/.env", "XDG_DATA_HOME='"+at("data")+"'")
	expect("from-root", "from-root/sessions", "data/omp/sessions")
	write("project/.env", "PI_CODING_AGENT_DIR=../from-project")
	expect("from-root", "from-root/sessions", "from-project/sessions", "data/omp/sessions")
	t.Setenv(agentDirVar, at("from home"))
	expect("from home", "from home/sessions")
}

func TestEnvironSelectsAnotherProfile(t *testing.T) {
	at := newHome(t)
	if !slices.Equal(Environ(OMP, at(".omp/agent")), os.Environ()) {
		t.Error("the active directory changed the environment")
	}
	if !slices.Contains(Environ(OMP, at(".omp/profiles/w/agent")), "OMP_PROFILE=w") {
		t.Error("the profile was not selected")
	}
}

func TestMissingCommandHasARemedy(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := Command(OMP); err == nil || !strings.Contains(err.Error(), "install") {
		t.Errorf("got %v", err)
	}
}
