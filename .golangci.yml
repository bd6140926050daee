version: "2"
run:
  build-tags: [failpoints]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, durationcheck, errorlint, gocritic, misspell, modernize, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      # Closing what was only read from, or is being given up.
      exclude-functions: [(*os.File).Close, (net.Conn).Close, (*net.UnixConn).Close, (*net.conn).Close, (net.Listener).Close, os.RemoveAll]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # A test's helper reads better unqualified, and with its argument named at each call.
      - {path: _test\.go, linters: [revive, staticcheck], text: "dot.imports"}
      - {path: _test\.go, linters: [unparam]}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/usher-fleet/usher]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
