"""Which of Claude Code's prompts a person typed. Only those are `input`, since rules trust what the user named."""

_MACHINE_TAGS = ("<local-command-std", "<bash-std", "<task-notification>", "<system-reminder>")

MACHINE_SOURCE = "claude-code"
"""The `source` of the others, which are `context`."""


def is_typed(prompt: str) -> bool:
    return not prompt.lstrip().startswith(_MACHINE_TAGS)
