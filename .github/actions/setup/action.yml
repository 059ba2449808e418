name: Set up
description: Installs what make and scripts/fetch-tool need.
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v7
      with:
        go-version-file: go.mod
    - uses: actions/setup-node@v7
      with:
        node-version: 22
    - uses: mamba-org/setup-micromamba@v3
      with:
        init-shell: none
