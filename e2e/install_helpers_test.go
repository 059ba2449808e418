package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/e2e/fake"
	"github.com/pi-valet/pi-valet/e2e/harness"
)

func orFail(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// runOutside runs a program in the test's own environment, and returns its output.
func runOutside(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = dir, &stderr
	// Inside a git hook, these would point git at the checkout.
	for _, pair := range cmd.Environ() {
		if !strings.HasPrefix(pair, "GIT_") {
			cmd.Env = append(cmd.Env, pair)
		}
	}
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, output, &stderr)
	}
	return strings.TrimSpace(string(output))
}

// runInside runs a program of the world, which must succeed, and returns all its output.
func runInside(t *testing.T, w *harness.World, program string, options ...harness.Option) string {
	t.Helper()
	// It may have to compile with an empty cache on a busy machine.
	defer func(usual time.Duration) { w.Patience = usual }(w.Patience)
	w.Patience = 5 * time.Minute
	cmd := w.Command(program, options...)
	result := w.Spawn(cmd).Wait()
	if result.Code != 0 {
		t.Fatalf("%s exited with %d:\n%s%s", cmd, result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout + result.Stderr
}

// newcomerWorld has a host, Node, npm, Bun, git and a shell on its PATH, but neither Go nor pi-valet.
func newcomerWorld(t *testing.T, host harness.Host) *harness.World {
	w := quickWorld(t, host, harness.Claude)
	orFail(t, os.Remove(filepath.Join(w.Bin, "pi-valet")))
	// This sees through a version manager's shim, which would not work in another home.
	node := runOutside(t, "", "node", "-p", "process.execPath")
	npm := runOutside(t, t.TempDir(), "npm", "exec", "--call", "node -p process.env.npm_execpath")
	links := map[string]string{"node": node, "npm": npm, "bun": filepath.Join(harness.Checkout(), ".tools/bun/node_modules/.bin/bun")}
	for _, name := range []string{"git", "sh"} {
		links[name] = pathOf(t, name)
	}
	for name, target := range links {
		orFail(t, os.Symlink(target, filepath.Join(w.Bin, name)))
	}
	w.Env["PATH"], w.Env["NO_PROXY"], w.Env["no_proxy"] = w.Bin, "127.0.0.1", "127.0.0.1"
	w.Env["npm_config_update_notifier"], w.Env["npm_config_audit"] = "false", "false"
	return w
}

func pathOf(t *testing.T, program string) string {
	path, err := exec.LookPath(program)
	orFail(t, err)
	return path
}

// addGo gives a world Go and make, with this machine's caches and no network.
func addGo(t *testing.T, w *harness.World) {
	env := gjson.Parse(runOutside(t, "", "go", "env", "-json"))
	orFail(t, os.Symlink(filepath.Join(env.Get("GOROOT").Str, "bin", "go"), filepath.Join(w.Bin, "go")))
	orFail(t, os.Symlink(pathOf(t, "make"), filepath.Join(w.Bin, "make")))
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOFLAGS"} {
		w.Env[name] = env.Get(name).Str
	}
	w.Env["GOPROXY"] = "off"
	// Telemetry would leave a process behind.
	runInside(t, w, "go", harness.Args("telemetry", "off"))
}

// snapshotRepository commits the working tree, as it is, to a new repository.
func snapshotRepository(t *testing.T) string {
	repository := filepath.Join(t.TempDir(), "me", "pi-valet.git")
	runOutside(t, "", "git", "init", "--quiet", "--bare", repository)
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--quiet", "--no-verify", "--no-gpg-sign", "--message", "Snapshot"}} {
		runOutside(t, harness.Checkout(), "git", append([]string{
			"--git-dir", repository, "--work-tree", ".", "-c", "user.name=Test", "-c", "user.email=test@example.com",
		}, args...)...)
	}
	return repository
}

// serveGit serves a snapshot of the working tree on loopback, and returns its URL.
func serveGit(t *testing.T) string {
	root := filepath.Dir(filepath.Dir(snapshotRepository(t)))
	server := httptest.NewServer(&cgi.Handler{
		Path: pathOf(t, "git"), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"},
	})
	t.Cleanup(server.Close)
	return server.URL + "/me/pi-valet.git"
}

// serveRegistry serves the npm packages in a folder on loopback, and returns its URL.
func serveRegistry(t *testing.T, dir string) string {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	mux.Handle("/tarballs/", http.StripPrefix("/tarballs/", http.FileServer(http.Dir(dir))))
	paths, _ := filepath.Glob(filepath.Join(dir, "*.tgz"))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		orFail(t, err)
		var manifest map[string]any
		orFail(t, json.Unmarshal(packedManifest(t, data), &manifest))
		sum := sha512.Sum512(data)
		manifest["dist"] = map[string]string{
			"tarball": server.URL + "/tarballs/" + filepath.Base(path), "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:]),
		}
		name, version := manifest["name"].(string), manifest["version"].(string)
		mux.HandleFunc("/"+name, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(map[string]any{
				"name": name, "dist-tags": map[string]string{"latest": version}, "versions": map[string]any{version: manifest},
			})
		})
	}
	return server.URL
}

func packedManifest(t *testing.T, tarball []byte) []byte {
	unzipped, err := gzip.NewReader(bytes.NewReader(tarball))
	orFail(t, err)
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		orFail(t, err)
		if header.Name == "package/package.json" {
			data, err := io.ReadAll(archive)
			orFail(t, err)
			return data
		}
	}
}

// expectBothJobs has whatever is installed name a session and resume its turn, once each.
func expectBothJobs(t *testing.T, w *harness.World) {
	t.Helper()
	s := startWaiting(w, harness.Bare())
	s.AwaitName("ogin timeout")
	expect(t, "engines", len(s.Children()), 1)
	expectResume(t, w, s)
	expect(t, "notices of the limit", len(s.Notices(limitNotice)), 1)
	s.Close()
}

func expectResume(t *testing.T, w *harness.World, s *harness.Session) {
	t.Helper()
	recoverEarly(w, s)
	s.AwaitReply(fake.DefaultText)
	awaitWaitEnded(w, s.File(), "succeeded")
	expectCleanResume(t, w, s.File())
	expect(t, "answered turns", len(turns(w, 200)), 1)
}

// hostsOwnFiles are the logs and caches that a host writes whenever it starts, and the lock that shows it alive.
var hostsOwnFiles = regexp.MustCompile(`/\.omp/(?:logs|cache|run)(?:/|$)|/\.omp/agent/\w+\.db|/models-store\.json$|` +
	`/\.local/state(?:/pi-valet(?:/processes(?:/.*)?)?)?$`)

// expectHealthy checks that doctor finds and loads the extension and its binary, and leaves the home as it was.
func expectHealthy(t *testing.T, w *harness.World, valet string) {
	t.Helper()
	before := listTree(t, w.Home)
	report := runInside(t, w, valet, harness.Args("doctor", "--json"))
	for _, check := range []string{"host", "extension", "binary", "loading"} {
		expect(t, "doctor's "+check, gjson.Get(report, `findings.#(check=="`+check+`")#.status`).Raw, `["ok"]`)
	}
	after := listTree(t, w.Home)
	maps.DeleteFunc(after, func(path string, modified time.Time) bool {
		return before[path].Equal(modified) || hostsOwnFiles.MatchString(path)
	})
	if len(after) > 0 {
		t.Errorf("doctor wrote %v", after)
	}
}

// listTree gives all folders the same time, since `pi --version` makes and removes a lock in its own.
func listTree(t *testing.T, root string) map[string]time.Time {
	times := map[string]time.Time{}
	orFail(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if times[path] = time.Unix(1, 0); err == nil && !info.IsDir() {
			times[path] = info.ModTime()
		}
		return err
	}))
	return times
}
