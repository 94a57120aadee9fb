"""Remit inside the programs that run agents. Each adapter maps its host onto a `Conversation`."""

import os


def state_folder() -> str:
    """Outside any project, so that leave to edit a project is not leave to edit what was spent or marked."""
    base = os.environ.get("XDG_STATE_HOME", "")
    return os.path.join(base if os.path.isabs(base) else os.path.expanduser("~/.local/state"), "remit")
