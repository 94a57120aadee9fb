# The lists that most people change. The tools are those of `coding-agent`.

data:
  # Commands that pass whatever follows these words, such as "git add", "git commit" or "mkdir".
  also_allowed: []

  # The scripts and targets that npm, make and their kin may run.
  tasks: [all, build, check, compile, coverage, docs, e2e, lint, test, tests, type-check, typecheck, vet,
          "build:prod", "format:check", "test:ci", "test:coverage", "test:e2e", "test:integration", "test:run",
          "test:unit"]
