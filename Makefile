# Everything but `bench` and `eval` needs only Go, make, git, npm and Node 22.19, or an older Node and micromamba.
# Hosts and checkers are fetched into .tools/.

PREFIX ?= $(HOME)/.local
VALET := bin/pi-valet$(shell go env GOEXE)
# Go turns cgo, which the race detector needs, off where there is no C compiler.
RACE = $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
JS := .tools/js/node_modules/.bin

UNIT_PACKAGES = $(shell go list ./... | grep -v -E '/e2e(/harness|/wine)?$$')
# The benchmarks measure memory in ways that only Unix has.
WINDOWS_PACKAGES = ./cmd/... ./e2e/... ./extension/... ./internal/... ./scripts/...
PROPERTY_PACKAGES = $(shell go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | grep pgregory.net/rapid | cut -d ' ' -f 1)
# One package at a time, as the real hosts need the cores; but several stories, as they mostly wait.
# Go's test cache cannot see their inputs.
STORY_FLAGS = $(RACE) -p 1 -parallel 6 -count=1 -timeout 120m
# Runs a command while bin/ holds a binary with the race detector, and leaves an ordinary one there.
with_race_binary = go build $(RACE) -o "$(VALET)" ./cmd/pi-valet && $(1); status=$$?; $(MAKE) -s build; exit $$status

.PHONY: build bundle demo check test-extension test test-all test-newest test-windows hosts lint generate bench eval install uninstall dist clean

build: bundle
	CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o "$(VALET)" ./cmd/pi-valet

# What Pi loads, as one file. The binary embeds it, for the copies that it installs.
bundle:
	GOOS= GOARCH= go run ./scripts/bundle

demo: build
	scripts/fetch-tool pi-1.11.0 bun
	go run ./e2e/demo

# The tests that need no host.
check: test-extension
	go test $(UNIT_PACKAGES)

test-extension:
	scripts/fetch-tool bun
	.tools/bun/node_modules/.bin/bun test ./extension/test

# Those, and the stories in e2e/quick.txt, all with the race detector.
test: bundle hosts test-extension
	go test $(RACE) -count=1 $(UNIT_PACKAGES)
	$(call with_race_binary,scripts/quick-stories $(STORY_FLAGS))

# Every story on every host. A seed of 0 makes the property tests choose a new one, which a failure prints.
test-all: bundle hosts test-extension
	go test $(RACE) -count=1 $(UNIT_PACKAGES)
	go test -count=1 $(PROPERTY_PACKAGES) -rapid.seed=0
	$(call with_race_binary,go test $(STORY_FLAGS) ./e2e ./e2e/harness)

# The stories of `make test`, with the newest Pi and OMP on npm in place of the newer pinned ones.
test-newest: build hosts
	pi=pi-$$(npm view @earendil-works/pi-coding-agent version) && omp=omp-$$(npm view @oh-my-pi/pi-coding-agent version) && \
		scripts/fetch-tool $$pi $$omp && TEST_HOSTS="$$pi $$omp" scripts/quick-stories $(STORY_FLAGS)

# The tests that need no host, and one story with Pi, under Wine.
test-windows: bundle
	scripts/fetch-tool pi-1.11.0 windows-node
	GOOS=windows GOARCH=amd64 go build -o bin/pi-valet.exe ./cmd/pi-valet
	scripts/test-windows $(filter-out %/bench,$(UNIT_PACKAGES))
	scripts/test-windows ./e2e/wine

# Pi also runs under Bun, but pi-subagents starts its subagents with Node, and needs as new a one as Pi does.
hosts:
	scripts/fetch-tool pi-1.11.0 pi-0.84.2 omp-18.3.4 omp-18.2.3 omp-stand-in subagent-packages bun
	node -e 'const [major, minor] = process.versions.node.split(".").map(Number); process.exit(major * 100 + minor >= 2219 ? 0 : 1)' || scripts/fetch-tool node

lint:
	scripts/fetch-tool golangci-lint actionlint js pi-1.11.0
	.tools/golangci-lint/golangci-lint run --allow-serial-runners
	GOOS=darwin go vet ./...
	GOOS=windows go vet $(WINDOWS_PACKAGES)
	GOOS=windows .tools/golangci-lint/golangci-lint run --allow-serial-runners $(WINDOWS_PACKAGES)
	$(JS)/biome check --error-on-warnings
	$(JS)/tsc
	.tools/actionlint/actionlint

generate:
	go generate ./...
	go test ./internal/cli -run Manual -update

# Fetches Node and ripgrep with micromamba, and fast-resume with pip.
bench:
	go run ./bench $(BENCH)

# Scores session names with a real model. Fetches Ollama with micromamba, and the model with curl.
eval: build
	scripts/fetch-tool pi-1.11.0 bun ollama
	go run ./e2e/eval $(EVAL)

install: build
	@$(VALET) install --bin-dir "$(PREFIX)/bin"

uninstall: build
	@$(VALET) uninstall --bin-dir "$(PREFIX)/bin"

dist: bundle
	rm -rf dist
	go run ./scripts/dist

clean:
	rm -rf bin dist extension/build
