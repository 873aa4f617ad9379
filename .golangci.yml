version: "2"
run:
  tests: true
  build-tags: [torch]
linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, gocritic, intrange, misspell, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    depguard:
      rules:
        services-are-wired-only-in-cmd:
          files: ["**/services/**", "**/pkg/**", "${config-path}/internal/**", "!**/internal/controlplane/**"]
          deny:
            - pkg: github.com/allotproject/allot/services
              desc: a service meets the others only through the log, and only internal/controlplane wires them together
    misspell:
      ignore-rules: [cancelled, cancelling]
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
