"""The plan: a compiled ruleset as data, and its file format."""
