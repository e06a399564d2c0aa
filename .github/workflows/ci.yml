# Written by `treemark init --github` [treemark 8143afb74b18], which updates it until you edit it.
# The checks and the matrix are in treemark.toml. Make "gate" the one required check.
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
      - id: plan
        run: go tool treemark github plan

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
      # GitHub scopes a pull request's cache to it, so the default branch never reads one.
      - uses: actions/cache/restore@v5
        with:
          path: .git/treemark/results
          key: treemark/${{ matrix.job }}/${{ github.run_id }}/${{ github.run_attempt }}
          restore-keys: treemark/${{ matrix.job }}/
      # The matcher that setup-go adds would repeat each annotation.
      - run: echo "::remove-matcher owner=go::"
      - run: go tool treemark github run "$JOB"
        env:
          JOB: ${{ matrix.job }}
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
      - run: go tool treemark github gate
        env:
          NEEDS: ${{ toJSON(needs) }}
