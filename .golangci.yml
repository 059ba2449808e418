version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, exhaustive, forbidigo, gochecksumtype, misspell, modernize, nilerr, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path: (_test\.go|^(bench|e2e|scripts)/.*|^internal/base/program/.*|test/.*)$
  settings:
    misspell:
      ignore-rules: [mosquitto]
    forbidigo:
      forbid:
        - pattern: ^(exec\.(Command|CommandContext|LookPath)|os\.StartProcess)$
          msg: start programs through internal/base/program
    exhaustive:
      default-signifies-exhaustive: true
    gochecksumtype:
      include-shared-interfaces: true
    # Imports point one way: down the table in docs/architecture.md.
    depguard:
      rules:
        base:
          files: ["**/internal/base/**", "!$test"]
          deny:
            - pkg: github.com/pi-valet/pi-valet/internal/protocol
            - pkg: github.com/pi-valet/pi-valet/internal/config
            - pkg: github.com/pi-valet/pi-valet/internal/host
            - pkg: github.com/pi-valet/pi-valet/internal/session
            - pkg: github.com/pi-valet/pi-valet/internal/usage
            - pkg: github.com/pi-valet/pi-valet/internal/naming
            - pkg: github.com/pi-valet/pi-valet/internal/recovery
            - pkg: github.com/pi-valet/pi-valet/internal/engine
            - pkg: github.com/pi-valet/pi-valet/internal/cli
        protocol:
          files: ["**/internal/protocol/**", "!$test"]
          deny:
            - pkg: github.com/pi-valet/pi-valet/internal/config
            - pkg: github.com/pi-valet/pi-valet/internal/host
            - pkg: github.com/pi-valet/pi-valet/internal/session
            - pkg: github.com/pi-valet/pi-valet/internal/usage
            - pkg: github.com/pi-valet/pi-valet/internal/naming
            - pkg: github.com/pi-valet/pi-valet/internal/recovery
            - pkg: github.com/pi-valet/pi-valet/internal/engine
            - pkg: github.com/pi-valet/pi-valet/internal/cli
        config:
          files: ["**/internal/config/**", "!$test"]
          deny:
            - pkg: github.com/pi-valet/pi-valet/internal/host
            - pkg: github.com/pi-valet/pi-valet/internal/session
            - pkg: github.com/pi-valet/pi-valet/internal/usage
            - pkg: github.com/pi-valet/pi-valet/internal/naming
            - pkg: github.com/pi-valet/pi-valet/internal/recovery
            - pkg: github.com/pi-valet/pi-valet/internal/engine
            - pkg: github.com/pi-valet/pi-valet/internal/cli
        host:
          files: ["**/internal/host/**", "!**/hosttest/**", "!$test"]
          deny:
            - pkg: github.com/pi-valet/pi-valet/internal/session
            - pkg: github.com/pi-valet/pi-valet/internal/usage
            - pkg: github.com/pi-valet/pi-valet/internal/naming
            - pkg: github.com/pi-valet/pi-valet/internal/recovery
            - pkg: github.com/pi-valet/pi-valet/internal/engine
            - pkg: github.com/pi-valet/pi-valet/internal/cli
        usage:
          files: ["**/internal/usage/**", "!$test"]
          deny:
            - pkg: github.com/pi-valet/pi-valet/internal/naming
            - pkg: github.com/pi-valet/pi-valet/internal/recovery
            - pkg: github.com/pi-valet/pi-valet/internal/engine
            - pkg: github.com/pi-valet/pi-valet/internal/cli
            - pkg: github.com/pi-valet/pi-valet/internal/session/index
            - pkg: github.com/pi-valet/pi-valet/internal/session/mirror
        session:
          files: ["**/internal/session/**", "!$test"]
          deny:
            - pkg: github.com/pi-valet/pi-valet/internal/naming
            - pkg: github.com/pi-valet/pi-valet/internal/recovery
            - pkg: github.com/pi-valet/pi-valet/internal/engine
            - pkg: github.com/pi-valet/pi-valet/internal/cli
        naming:
          files: ["**/internal/naming/**", "!$test"]
          deny:
            - pkg: github.com/pi-valet/pi-valet/internal/recovery
            - pkg: github.com/pi-valet/pi-valet/internal/engine
            - pkg: github.com/pi-valet/pi-valet/internal/cli
        recovery:
          files: ["**/internal/recovery/**", "!$test"]
          deny:
            - pkg: github.com/pi-valet/pi-valet/internal/naming
            - pkg: github.com/pi-valet/pi-valet/internal/engine
            - pkg: github.com/pi-valet/pi-valet/internal/cli
        engine:
          files: ["**/internal/engine/**", "!$test"]
          deny:
            - pkg: github.com/pi-valet/pi-valet/internal/cli
formatters:
  enable: [gofmt]
