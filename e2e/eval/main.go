// Eval names the scored requests with a real model, through a real host and `pi-valet name`, and reports how it went.
// It starts a small model of its own, unless -url and -model give a server that speaks OpenAI's chat API.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pi-valet/pi-valet/e2e/harness"
	"github.com/pi-valet/pi-valet/internal/naming/scored"
	"github.com/pi-valet/pi-valet/internal/naming/title"
	"github.com/pi-valet/pi-valet/internal/session/sessiontest"
)

var (
	serverURL = flag.String("url", "", "a running server, such as http://127.0.0.1:8080")
	model     = flag.String("model", "smollm2", "the model's id on that server")
	onOMP     = flag.Bool("omp", false, "ask through OMP, which `make hosts` fetches, in place of Pi")
	style     = flag.String("style", "imperative", "the naming style")
	most      = flag.Int("n", 80, "how many of the requests to name")
	verbose   = flag.Bool("v", false, "print every reply")
)

// Pi's models.json and OMP's models.yml for any server that speaks OpenAI's chat API, with its address and the model's id left open.
// A temperature of 0 keeps a small model to the user's words, and max_tokens stops one that rambles. A model that reasons needs neither.
const (
	piRecipe = `{"providers": {"home": {
  "baseUrl": "%s/v1", "api": "openai-completions", "apiKey": "none",
  "compat": {"supportsStore": false, "maxTokensField": "max_tokens"},
  "models": [{"id": %q, "samplingParams": {"temperature": 0, "max_tokens": 48}}]
}}}`
	ompRecipe = `providers:
  home:
    baseUrl: %s/v1
    api: openai-completions
    auth: none
    compat: {maxTokensField: max_tokens, extraBody: {temperature: 0, max_tokens: 48}}
    models: [{id: %q}]
`
)

func main() {
	flag.Parse()
	p := &harness.Program{}
	defer p.Close()
	host, modelsFile, recipe := harness.Pi, "models.json", piRecipe
	if *onOMP {
		host, modelsFile, recipe = harness.OMP, "models.yml", ompRecipe
	}
	w := harness.NewWorld(p, host, harness.Codex)
	w.Patience = time.Hour
	if *serverURL == "" {
		*serverURL = startServer(p, w)
	}
	target, err := url.Parse(*serverURL)
	if err != nil {
		p.Fatalf("-url: %v", err)
	}
	replies := &recorder{next: httputil.NewSingleHostReverseProxy(target)}
	front := httptest.NewServer(replies)
	defer front.Close()

	w.WriteFile(filepath.Join(w.AgentDir, modelsFile), fmt.Sprintf(recipe, front.URL, *model))
	w.NamingConfig(fmt.Sprintf(`{"model": %q, "thinkingLevel": "minimal", "style": %q}`, "home/"+*model, *style))
	w.Env["NO_PROXY"], w.Env["no_proxy"] = "127.0.0.1", "127.0.0.1"

	cases := scored.Tuning()
	cases = cases[:max(0, min(*most, len(cases)))]
	files := make([]string, len(cases))
	for i, c := range cases {
		header := fmt.Sprintf(`{"type":"session","version":3,"id":"case-%02d","timestamp":"2026-03-10T12:00:00Z","cwd":"/src/app"}`, i)
		if *onOMP {
			header = sessiontest.Slot("") + header
		}
		files[i] = w.WriteFile(filepath.Join(w.AgentDir, "sessions", "app", fmt.Sprint(i, ".jsonl")), header+"\n"+string(bytes.Join(c.Entries(), []byte("\n")))+"\n")
		// A session that has just changed would be skipped.
		if err := os.Chtimes(files[i], time.Time{}, time.Now().Add(-time.Hour)); err != nil {
			p.Fatalf("%v", err)
		}
	}
	result := w.Valet("name", "--all", "--yes")
	fmt.Print(result.Stderr, "\n")
	report(w, cases, files, result.Stderr, replies.count())
	if result.Code != 0 {
		p.Errorf("pi-valet name exited with %d", result.Code)
	}
}

// startServer returns the server's address once it has the model.
func startServer(p *harness.Program, w *harness.World) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		p.Fatalf("%v", err)
	}
	address := free.Addr().(*net.TCPAddr)
	free.Close()
	server := exec.Command(filepath.Join(harness.Checkout(), "e2e", "eval", "serve"), strconv.Itoa(address.Port))
	server.Stderr = os.Stderr
	if err := server.Start(); err != nil {
		p.Fatalf("%v", err)
	}
	exited := make(chan error, 1)
	go func() { exited <- server.Wait() }()
	p.Cleanup(func() { _ = server.Process.Signal(os.Interrupt) })
	w.Await("the model server", func() bool {
		if len(exited) > 0 {
			p.Fatalf("the model server has ended (%v); see .tools/ollama/serve.log", <-exited)
		}
		response, err := http.Get("http://" + address.String() + "/v1/models/" + *model)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return "http://" + address.String()
}

// recorder counts the model's replies, since pi-valet's log never holds their text.
type recorder struct {
	next    http.Handler
	mu      sync.Mutex
	replies int
}

func (r *recorder) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	request.Body = io.NopCloser(bytes.NewReader(body))
	response := httptest.NewRecorder()
	r.next.ServeHTTP(response, request)
	var reply strings.Builder
	for line := range strings.Lines(response.Body.String()) {
		reply.WriteString(gjson.Get(strings.TrimPrefix(line, "data: "), "choices.0.delta.content").Str)
	}
	r.mu.Lock()
	if response.Code == http.StatusOK {
		r.replies++
	}
	if *verbose {
		fmt.Printf("%.200q for %.60q\n", reply.String(), gjson.GetBytes(body, `messages.#(role=="user").content.[0.text,@this].0`).Str)
	}
	r.mu.Unlock()
	w.Header().Set("Content-Type", response.Header().Get("Content-Type"))
	w.WriteHeader(response.Code)
	_, _ = io.Copy(w, response.Body)
}

func (r *recorder) count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.replies
}

func report(w *harness.World, cases []scored.Case, files []string, printed string, replies int) {
	var byModel, byTitler scored.Score
	fmt.Println("The model's titles that were accepted and do not fit:")
	for i, c := range cases {
		file := w.SessionFile(files[i])
		t := title.Title{Topic: file.Name()}
		// A closed session of OMP gets its name alone, so its type is not scored.
		for _, entry := range file.Entries("custom") {
			t = title.Title{Type: entry.Get("data.type").Str, Topic: entry.Get("data.topic").Str}
		}
		switch {
		case t.Topic == "":
		case strings.Contains(printed, fmt.Sprintf("case-%02d has a local title", i)):
			byTitler.Add(c, t)
		case !byModel.Add(c, t):
			fmt.Printf("  %q for %.60q\n", file.Name(), c.Prompts[0])
		}
	}
	fmt.Printf("\n%s in the %s style, on %d sessions\n", *model, *style, len(cases))
	fmt.Printf("Replies: %d, of which %d gave no name\n", replies, replies-byModel.Total)
	fmt.Printf("By the model: %v\n", byModel)
	fmt.Printf("By the local titler in its place: %v\n", byTitler)
	fmt.Printf("Left without a name: %d\n", len(cases)-byModel.Total-byTitler.Total)
}
