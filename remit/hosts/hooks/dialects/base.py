"""What the runner needs of a coding agent: how to read its events, word its replies and write its settings.

The defaults are the hook protocol that Claude Code began and the others largely copy. Every dialect translates its
tools into Claude Code's names and arguments, so that one ruleset serves them all.
"""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from enum import Enum, auto
from typing import Any, ClassVar, NamedTuple

from remit.answers import as_text, join_parts
from remit.errors import InputError
from remit.hosts.hooks.prompt_origin import split_prompt

BLOCK = 2
"""The exit status that blocks. Hosts let a call through on Python's own status for a crash, which is 1."""

_TRANSCRIPT_HEAD_BYTES = 256 << 10


class Stage(Enum):
    START = auto()
    PROMPT = auto()
    CALL = auto()
    RESULT = auto()
    BATCH_END = auto()  # The results of a batch of calls are about to go to the model.
    ANSWER = auto()
    FOLDER_ADDED = auto()
    OTHER = auto()


class HostCall(NamedTuple):
    tool: str
    arguments: Any


class Reply(NamedTuple):
    output: dict[str, Any] | None = None  # For standard output.
    status: int = 0
    error: str = ""  # For standard error.
    objection: str = ""  # The reason, if the reply holds something back.


class Dialect:
    """One event of one host."""

    name: ClassVar[str]  # For `--host`, and the `source` of prompts that no person typed.
    title: ClassVar[str]
    stages: ClassVar[Mapping[str, Stage]]  # The events that Remit handles, and so installs.
    ignored: ClassVar[Sequence[str]] = ()  # The host's other events. One that is in neither list is blocked.
    project_variable: ClassVar[str | None] = None
    caveat: ClassVar[str] = ""  # Told to the user when a session starts.
    after_install: ClassVar[str] = ""

    def __init__(self, payload: Mapping[str, Any]) -> None:
        self.payload = payload
        self.event = str(payload.get("hook_event_name"))
        self.stage = self.stages.get(self.event, Stage.OTHER)

    @classmethod
    def recognises(cls, payload: Mapping[str, Any]) -> bool:
        """Whether the payload has this host's own signs."""
        raise NotImplementedError

    # Reading the event

    def text(self, key: str) -> str:
        value = self.payload.get(key)
        if not isinstance(value, str):
            raise InputError(f"the hook's input has no `{key}`")
        return value

    def session(self) -> str:
        return self.text("session_id")

    def cwd(self) -> str | None:
        cwd = self.payload.get("cwd")
        return cwd if isinstance(cwd, str) and os.path.isabs(cwd) else None

    def call_id(self) -> str | None:
        call_id = self.payload.get("tool_use_id")
        return call_id if isinstance(call_id, str) else None

    def calls(self) -> list[HostCall]:
        """What the tool does, as one call or more. A patch is a call for each of its files."""
        return [HostCall(self.text("tool_name"), self.payload.get("tool_input"))]

    def result(self) -> tuple[Any, bool]:
        """What the model would see, and whether the call failed."""
        raise NotImplementedError

    def prompt(self) -> tuple[str, str]:
        """What a person typed, and what the host or another agent put in."""
        prompt = self.text("prompt")
        is_persons = self.payload.get("source", "user") in ("user", "sdk") and not self.payload.get("agent_id")
        return split_prompt(prompt) if is_persons else ("", prompt)

    def answer(self) -> object:
        return self.payload.get("last_assistant_message")

    def folders(self, project: str) -> list[Any]:
        """Where the user lets the agent work, besides the project."""
        return []

    def transcript_rows(self, sign: bytes) -> list[Any]:
        """The first rows of the host's transcript that hold this text. Its format is unstable, so none may come."""
        rows, path = [], self.payload.get("transcript_path")
        if isinstance(path, str) and os.path.isfile(path):
            with suppress(OSError, ValueError, RecursionError), open(path, "rb") as stream:
                for line in stream.read(_TRANSCRIPT_HEAD_BYTES).split(b"\n"):
                    if sign in line:
                        rows.append(json.loads(line))
        return rows

    # Replies. One that is `None` is a thing that the host cannot do.

    def deny(self, reason: str) -> Reply:
        # Stray output from a shell's profile would spoil the JSON, but not the status.
        return Reply(self.permission("deny", reason), BLOCK, reason, reason)

    def ask(self, question: str) -> Reply | None:
        return None

    def approve(self) -> Reply | None:
        """Skip the host's own permission prompt."""
        return None

    def permission(self, decision: str, reason: str) -> dict[str, Any]:
        said = {"hookEventName": self.event, "permissionDecision": decision, "permissionDecisionReason": reason}
        return {"hookSpecificOutput": said}

    def withhold_result(self, reason: str) -> Reply | None:
        return self.block(reason)

    def replace_result(self, masked: Any) -> Reply | None:
        """Most hosts can only block a result, and show the reason in its place."""
        return self.withhold_result(f"The tool ran. Remit masked a part of its result:\n{as_text(join_parts(masked))}")

    def block(self, reason: str) -> Reply:
        """Keep a prompt from the model."""
        return Reply({"decision": "block", "reason": reason}, objection=reason)

    def stop(self, reason: str) -> Reply:
        return Reply({"continue": False, "stopReason": reason}, objection=reason)

    def notice(self, message: str) -> Reply:
        """For the user, not the model."""
        return Reply({"systemMessage": message})

    # Settings

    @classmethod
    def settings_path(cls, project: str | None) -> str:
        """Of a project, or of the user."""
        raise NotImplementedError

    @classmethod
    def handler(cls, command: Sequence[str], seconds: int, *, must_run: bool) -> dict[str, Any]:
        """An entry in the settings. If it `must_run`, the host should block the call when the hook cannot start."""
        line = shlex.join(command) + (f" || exit {BLOCK}" if must_run else "")
        return {"type": "command", "command": line, "timeout": seconds}


def renamed(arguments: Any, names: Mapping[str, str]) -> Any:
    """Arguments under Claude Code's names. What the host reads wins over a stray argument of the new name."""
    if not isinstance(arguments, dict):
        return arguments
    kept = {key: value for key, value in arguments.items() if key not in names and key not in names.values()}
    return kept | {new: arguments[old] for old, new in names.items() if old in arguments}


def deletion(path: str) -> HostCall:
    return HostCall("Bash", {"command": f"rm -- {shlex.quote(path)}"})


def listed_in(path: str, section: str, key: str) -> list[Any]:
    """A list in a host's settings file. A file that cannot be read lists nothing."""
    with suppress(OSError, ValueError, KeyError, TypeError, RecursionError), open(path, "rb") as stream:
        if isinstance(listed := json.load(stream)[section][key], list):
            return listed
    return []
