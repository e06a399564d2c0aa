version: "2"
run:
  build-tags: [mage]
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    depguard:
      rules:
        core:
          files: ["$all", "!$test", "!**/cmd/treemark/*.go", "!**/internal/agent/**"]
          deny:
            - pkg: github.com/treemark/treemark/internal/agent
              desc: the layer for agents is optional, and only cmd/treemark joins it to the core
        engine:
          files: ["**/internal/engine/**", "!$test"]
          deny:
            - pkg: github.com/treemark/treemark/internal/builtin/
              desc: the engine knows checks only by their contract
            - pkg: github.com/treemark/treemark/internal/golang
              desc: the engine knows nothing about Go
    errcheck:
      exclude-functions:
        # Nothing can be done about a terminal that cannot be written to.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        # Deferred, on what was only read or is temporary. Writes check Close.
        - (*os.File).Close
        - (*os.Root).Close
        - (github.com/spf13/afero.File).Close
        - os.Remove
        - os.RemoveAll
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
