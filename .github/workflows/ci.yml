name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/setup
      - run: .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: ./.github/actions/setup
      - run: make test

  # The stories need Unix, so this runs the tests that need no host.
  windows:
    runs-on: windows-latest
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - run: go run ./scripts/bundle
      - run: go build ./cmd/pi-valet
      - run: go list ./... | grep -v -E '/(bench|e2e(/harness|/wine)?)$' | xargs go test
        env:
          # The usual folder is given by its short name, RUNNER~1, and tests compare paths.
          TMP: ${{ runner.temp }}
