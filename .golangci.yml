version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, modernize, nilerr, unconvert, unparam]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
