# Everything but `bench` needs only Go, make, git, npm and Node 20. Hosts and checkers are fetched into .tools/.

PREFIX ?= $(HOME)/.local
VALET := bin/pi-valet$(shell go env GOEXE)
# Go turns cgo, which the race detector needs, off where there is no C compiler.
RACE = $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
JS := .tools/js/node_modules/.bin

.PHONY: build demo test lint generate bench install uninstall dist clean

build:
	CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o "$(VALET)" ./cmd/pi-valet

demo: build
	scripts/fetch-tool pi-1.10.0 bun
	go run ./e2e/demo

# One package at a time, as the real hosts need the cores; but several stories, as they mostly wait.
# Go's test cache cannot see their inputs.
test: build
	scripts/fetch-tool pi-1.10.0 pi-0.84.2 omp-18.2.3 bun
	go test $(RACE) -p 1 -parallel 6 -count=1 -timeout 60m ./...

lint:
	scripts/fetch-tool golangci-lint actionlint js pi-1.10.0
	.tools/golangci-lint/golangci-lint run --allow-serial-runners
	$(JS)/biome check --error-on-warnings
	$(JS)/tsc
	.tools/actionlint/actionlint

generate:
	go generate ./...
	go test ./internal/cli -run Manual -update

# Fetches Node and ripgrep with micromamba.
bench:
	go run ./bench $(BENCH)

install: build
	@$(VALET) install --bin-dir "$(PREFIX)/bin"

uninstall: build
	@$(VALET) uninstall --bin-dir "$(PREFIX)/bin"

dist:
	rm -rf dist
	go run ./scripts/dist

clean:
	rm -rf bin dist
