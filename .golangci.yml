version: "2"
run:
  build-tags: [mage]
linters:
  default: standard
  enable: [errorlint, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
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
