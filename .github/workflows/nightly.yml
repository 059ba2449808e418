name: Nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # test-all runs every story on the pinned hosts. test-newest runs the main ones on the hosts that
  # people install today, and so tells when a release of Pi or OMP has broken something.
  nightly:
    strategy:
      fail-fast: false
      matrix:
        goal: [test-all, test-newest]
    runs-on: ubuntu-latest
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v7
      - uses: ./.github/actions/setup
      - run: make ${{ matrix.goal }}
