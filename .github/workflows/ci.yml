# Written by `treemark init --github` [treemark 808b5574d80b], which updates it until you edit it.
# The checks and the matrix are in treemark.toml. Make "gate" the one required check.
# Steps of your own go in the actions treemark-setup and treemark-after, under .github/actions.
name: ci

on:
  pull_request:
    types: [opened, synchronize, reopened, edited]
  push:
    branches: ["main"]
    tags: ["**"]
  merge_group:
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: treemark-${{ github.event.pull_request.number || github.run_id }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
      run: ${{ steps.plan.outputs.run }}
      code: ${{ steps.plan.outputs.code }}
      docs: ${{ steps.plan.outputs.docs }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache-dependency-path: |
            go.mod
            .github/workflows/ci.yml
      - name: Build the pinned Treemark
        run: |
          GOTOOLCHAIN=auto CGO_ENABLED=0 go build -o "$RUNNER_TEMP/treemark-bin/" github.com/treemark/treemark/cmd/treemark
          echo "$RUNNER_TEMP/treemark-bin" >>"$GITHUB_PATH"
      - id: plan
        run: treemark github plan

  run:
    name: ${{ matrix.job }}
    needs: plan
    if: ${{ !cancelled() && needs.plan.outputs.run == 'true' }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: ${{ matrix.go }}
          go-version-file: ${{ !matrix.go && 'go.mod' || '' }}
          cache: false
      # Each leg keeps its own build cache. Under setup-go's one key, only the first to end would save it.
      - id: go
        run: |
          {
            echo "build=$(go env GOCACHE)"
            echo "modules=$(go env GOMODCACHE)"
            echo "version=$(go env GOOS)-$(go env GOARCH)-$(go env GOVERSION)"
          } >>"$GITHUB_OUTPUT"
          # The matcher that setup-go adds would repeat each annotation.
          echo "::remove-matcher owner=go::"
      - uses: actions/cache@v5
        with:
          path: |
            ${{ steps.go.outputs.build }}
            ${{ steps.go.outputs.modules }}
          key: treemark-go/${{ matrix.job }}/${{ steps.go.outputs.version }}/${{ hashFiles('**/go.mod', '**/go.sum') }}
      - name: Build the pinned Treemark
        run: |
          GOTOOLCHAIN=auto CGO_ENABLED=0 go build -o "$RUNNER_TEMP/treemark-bin/" github.com/treemark/treemark/cmd/treemark
          echo "$RUNNER_TEMP/treemark-bin" >>"$GITHUB_PATH"
      - if: ${{ hashFiles('.github/actions/treemark-setup/action.y*ml') != '' }}
        uses: ./.github/actions/treemark-setup
        env:
          TREEMARK_JOB: ${{ matrix.job }}
      # GitHub scopes a pull request's cache to it, so the default branch never reads one.
      - uses: actions/cache/restore@v5
        with:
          path: .git/treemark/results
          key: treemark/${{ matrix.job }}/${{ github.run_id }}/${{ github.run_attempt }}
          restore-keys: treemark/${{ matrix.job }}/
      - id: checks
        run: treemark github run "$JOB"
        env:
          JOB: ${{ matrix.job }}
          TREEMARK_KEY: ${{ secrets.TREEMARK_KEY }}
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() }}
        with:
          path: .git/treemark/results
          key: treemark/${{ matrix.job }}/${{ github.run_id }}/${{ github.run_attempt }}
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: outputs-${{ strategy.job-index }}
          path: ${{ runner.temp }}/treemark-outputs
          if-no-files-found: ignore
          include-hidden-files: true
          overwrite: true
      - if: ${{ !cancelled() && hashFiles('.github/actions/treemark-after/action.y*ml') != '' }}
        uses: ./.github/actions/treemark-after
        env:
          TREEMARK_JOB: ${{ matrix.job }}
          TREEMARK_OUTCOME: ${{ steps.checks.outcome }}

  gate:
    needs: [plan, run]
    if: ${{ always() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache-dependency-path: |
            go.mod
            .github/workflows/ci.yml
      - name: Build the pinned Treemark
        run: |
          GOTOOLCHAIN=auto CGO_ENABLED=0 go build -o "$RUNNER_TEMP/treemark-bin/" github.com/treemark/treemark/cmd/treemark
          echo "$RUNNER_TEMP/treemark-bin" >>"$GITHUB_PATH"
      - run: treemark github gate
        env:
          NEEDS: ${{ toJSON(needs) }}
