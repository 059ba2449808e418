name: Set up
description: Installs what make and scripts/fetch-tool need.
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version-file: go.mod
    - uses: actions/setup-node@v4
      with:
        node-version: 22
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
