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
      # Each package may import only those that come before it here.
      # Third-party modules are not restricted, and tests may import anything.
      rules:
        standalone:
          list-mode: lax
          files: ["**/internal/standin/**", "**/internal/rawjson/**", "**/internal/certs/**", "**/internal/service/**", "**/internal/launch/**", "**/internal/socket/**", "!$test"]
          deny: &layers [{pkg: proxyd/, desc: imports point only up the list in .golangci.yml}]
        sse:
          list-mode: lax
          files: ["**/internal/sse/**", "!$test"]
          deny: *layers
          allow: [proxyd/internal/rawjson]
        llm:
          list-mode: lax
          files: ["**/internal/llm/**", "!$test"]
          deny: *layers
          allow: [proxyd/internal/rawjson, proxyd/internal/sse]
        each-dialect:
          list-mode: lax
          files: ["**/internal/dialect/*/**", "!$test"]
          deny: *layers
          allow: [proxyd/internal/rawjson, proxyd/internal/sse, proxyd/internal/llm]
        dialect:
          list-mode: lax
          files: ["**/internal/dialect/*.go", "!$test"]
          deny: *layers
          allow: [proxyd/internal/rawjson, proxyd/internal/sse, proxyd/internal/llm, proxyd/internal/dialect/]
        config:
          list-mode: lax
          files: ["**/internal/config/**", "!$test"]
          deny: *layers
          allow: [proxyd/internal/rawjson, proxyd/internal/sse, proxyd/internal/llm, proxyd/internal/dialect]
        translate:
          list-mode: lax
          files: ["**/internal/translate/**", "!$test"]
          deny: *layers
          allow: [
            proxyd/internal/rawjson, proxyd/internal/sse, proxyd/internal/llm, proxyd/internal/dialect,
            proxyd/internal/config,
          ]
        route:
          list-mode: lax
          files: ["**/internal/route/**", "!$test"]
          deny: *layers
          allow: [
            proxyd/internal/rawjson, proxyd/internal/sse, proxyd/internal/llm, proxyd/internal/dialect,
            proxyd/internal/config, proxyd/internal/translate,
          ]
        seat:
          list-mode: lax
          files: ["**/internal/seat/**", "!$test"]
          deny: *layers
          allow: [
            proxyd/internal/rawjson, proxyd/internal/sse, proxyd/internal/llm, proxyd/internal/dialect,
            proxyd/internal/config, proxyd/internal/translate, proxyd/internal/route, proxyd/internal/socket,
          ]
        store:
          list-mode: lax
          files: ["**/internal/store/**", "!$test"]
          deny: *layers
          allow: [
            proxyd/internal/rawjson, proxyd/internal/sse, proxyd/internal/llm, proxyd/internal/dialect,
            proxyd/internal/config, proxyd/internal/translate, proxyd/internal/route, proxyd/internal/seat,
          ]
        ledger-journal:
          list-mode: lax
          files: ["**/internal/ledger/*.go", "**/internal/journal/**", "!$test"]
          deny: *layers
          allow: [
            proxyd/internal/rawjson, proxyd/internal/sse, proxyd/internal/llm, proxyd/internal/dialect,
            proxyd/internal/config, proxyd/internal/translate, proxyd/internal/route, proxyd/internal/seat,
            proxyd/internal/store,
          ]
        ledgertest:
          list-mode: lax
          files: ["**/internal/ledger/ledgertest/**", "!$test"]
          deny: *layers
          allow: [proxyd/internal/llm, proxyd/internal/ledger]
        proxy:
          list-mode: lax
          files: ["**/internal/proxy/**", "!$test"]
          deny: *layers
          allow: [
            proxyd/internal/rawjson, proxyd/internal/sse, proxyd/internal/llm, proxyd/internal/dialect,
            proxyd/internal/config, proxyd/internal/translate, proxyd/internal/route, proxyd/internal/seat,
            proxyd/internal/store, proxyd/internal/ledger, proxyd/internal/journal,
          ]
        probe:
          list-mode: lax
          files: ["**/internal/probe/**", "!$test"]
          deny: *layers
          allow: [
            proxyd/internal/rawjson, proxyd/internal/llm, proxyd/internal/config, proxyd/internal/route,
            proxyd/internal/seat, proxyd/internal/proxy,
          ]
        console:
          list-mode: lax
          files: ["**/internal/console/**", "!$test"]
          deny: *layers
          allow: [
            proxyd/internal/rawjson, proxyd/internal/sse, proxyd/internal/llm, proxyd/internal/dialect,
            proxyd/internal/config, proxyd/internal/translate, proxyd/internal/route, proxyd/internal/seat,
            proxyd/internal/store, proxyd/internal/ledger, proxyd/internal/journal, proxyd/internal/proxy,
          ]
        daemon:
          list-mode: lax
          files: ["**/internal/daemon/**", "!$test"]
          deny: *layers
          allow: [
            proxyd/internal/rawjson, proxyd/internal/sse, proxyd/internal/llm, proxyd/internal/dialect,
            proxyd/internal/config, proxyd/internal/translate, proxyd/internal/route, proxyd/internal/seat,
            proxyd/internal/store, proxyd/internal/ledger, proxyd/internal/journal, proxyd/internal/proxy,
            proxyd/internal/console, proxyd/internal/certs, proxyd/internal/socket,
          ]
        demo:
          list-mode: lax
          files: ["**/internal/demo/**", "!$test"]
          deny: *layers
          allow: [proxyd/internal/translate, proxyd/internal/daemon, proxyd/internal/standin]
        bench:
          list-mode: lax
          files: ["**/internal/bench/**", "!$test"]
          deny: *layers
          allow: [proxyd/internal/standin]
        soak:
          list-mode: lax
          files: ["**/internal/soak/**", "!$test"]
          deny: *layers
          allow: [
            proxyd/internal/llm, proxyd/internal/route, proxyd/internal/ledger, proxyd/internal/journal,
            proxyd/internal/daemon, proxyd/internal/standin,
          ]
        cli:
          list-mode: lax
          files: ["**/internal/cli/**", "!$test"]
          deny: *layers
          allow: [
            proxyd/internal/rawjson, proxyd/internal/sse, proxyd/internal/llm, proxyd/internal/dialect,
            proxyd/internal/config, proxyd/internal/translate, proxyd/internal/route, proxyd/internal/seat,
            proxyd/internal/store, proxyd/internal/ledger, proxyd/internal/journal, proxyd/internal/proxy,
            proxyd/internal/console, proxyd/internal/daemon, proxyd/internal/certs, proxyd/internal/service,
            proxyd/internal/standin, proxyd/internal/launch, proxyd/internal/demo, proxyd/internal/probe,
          ]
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
