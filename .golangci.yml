version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nilerr, unconvert]
  settings:
    misspell:
      mode: restricted
    staticcheck:
      # Messages for users are sentences, which ST1005 would forbid.
      checks: [all, -ST1005]
  exclusions:
    generated: lax
    presets: [std-error-handling]
    rules:
      # Ollama ignores max_completion_tokens, so the older parameter is still needed.
      - { linters: [staticcheck], text: 'MaxTokens is deprecated' }
formatters:
  enable: [gofmt]
