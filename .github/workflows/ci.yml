name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
      # Pinned, so that a new release's new lints cannot fail an old commit.
      - name: Install Rust
        run: |
          rustup toolchain install 1.100.1 --profile minimal --component clippy,rustfmt
          rustup default 1.100.1
      # The tests would install it themselves, but do not run as root here.
      - name: Install Redis
        run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends redis-server
      - name: Lint and test
        run: .ci/run
