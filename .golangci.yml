version: "2"

linters:
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gochecknoinits
    - gocritic
    - gosec
    - intrange
    - makezero
    - misspell
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    gosec:
      excludes:
        - G104 # errcheck covers it
        - G115 # flags every integer conversion
        - G204 # running the operator's commands is a feature
        - G304 # so is reading the files that the config names
        - G702 # the same two, and dialling the configured seats, by taint analysis
        - G703
        - G704
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # The layers, from the top down. A layer's packages may be imported only from it and from those above it.
      # Within a layer, Go's ban on cycles keeps imports one way. Tests may import anything.
      # To add a package, name it in both lines of its layer. One that no `files` line names can import no layer,
      # which is how standin, certs, service and launch stand alone.
      rules:
        commands:
          deny: [pkg: proxyd/internal/daemon, pkg: proxyd/internal/demo, pkg: proxyd/internal/cli, pkg: proxyd/internal/standin, pkg: proxyd/internal/certs, pkg: proxyd/internal/service, pkg: proxyd/internal/launch]
          files: [&commands "!**/internal/{daemon,demo,cli}/**", &product "**/internal/**", &tests "!$test"]
        watching:
          deny: [pkg: proxyd/internal/alert, pkg: proxyd/internal/trace, pkg: proxyd/internal/console]
          files: [&watching "!**/internal/{alert,trace,console}/**", *commands, *product, *tests]
        serving:
          deny: [pkg: proxyd/internal/proxy, pkg: proxyd/internal/probe]
          files: [&serving "!**/internal/{proxy,probe}/**", *watching, *commands, *product, *tests]
        callers:
          deny: [pkg: proxyd/internal/access, pkg: proxyd/internal/report]
          files: [&callers "!**/internal/{access,report}/**", *serving, *watching, *commands, *product, *tests]
        records:
          deny: [pkg: proxyd/internal/journal]
          files: [&records "!**/internal/journal/**", *callers, *serving, *watching, *commands, *product, *tests]
        money:
          deny: [pkg: proxyd/internal/store, pkg: proxyd/internal/ledger, pkg: proxyd/internal/fleet]
          files: [&money "!**/internal/{store,ledger,fleet}/**", *records, *callers, *serving, *watching, *commands, *product, *tests]
        planning:
          deny: [pkg: proxyd/internal/route, pkg: proxyd/internal/seat, pkg: proxyd/internal/session]
          files: [&planning "!**/internal/{route,seat,session}/**", *money, *records, *callers, *serving, *watching, *commands, *product, *tests]
        fitting:
          deny: [pkg: proxyd/internal/translate, pkg: proxyd/internal/reply, pkg: proxyd/internal/lesson, pkg: proxyd/internal/secret, pkg: proxyd/internal/importer]
          files: [&fitting "!**/internal/{translate,reply,lesson,secret,importer}/**", *planning, *money, *records, *callers, *serving, *watching, *commands, *product, *tests]
        settings:
          deny: [pkg: proxyd/internal/catalogue, pkg: proxyd/internal/config]
          files: [&settings "!**/internal/{catalogue,config}/**", *fitting, *planning, *money, *records, *callers, *serving, *watching, *commands, *product, *tests]
        dialects:
          deny: [pkg: proxyd/internal/dialect]
          files: [&dialects "!**/internal/dialect/**", *settings, *fitting, *planning, *money, *records, *callers, *serving, *watching, *commands, *product, *tests]
        model:
          deny: [pkg: proxyd/internal/llm, pkg: proxyd/internal/markup, pkg: proxyd/internal/schema]
          files: [&model "!**/internal/{llm,markup,schema}/**", *dialects, *settings, *fitting, *planning, *money, *records, *callers, *serving, *watching, *commands, *product, *tests]
        basics:
          deny: [pkg: proxyd/internal/rawjson, pkg: proxyd/internal/sse, pkg: proxyd/internal/socket, pkg: proxyd/internal/ratelimit, pkg: proxyd/internal/memory]
          files: ["!**/internal/{rawjson,sse,socket,ratelimit,memory}/**", *model, *dialects, *settings, *fitting, *planning, *money, *records, *callers, *serving, *watching, *commands, *product, *tests]
        no-dialect-imports-another:
          deny: [pkg: proxyd/internal/dialect]
          files: ["**/internal/dialect/*/**", *tests]
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [gosec]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
