"""`remit hook install` and `uninstall`: Remit's entries in Claude Code's settings, whose rest stays as it is."""

from __future__ import annotations

import json
import os
import re
import sys
from pathlib import Path
from typing import Any

from remit.errors import InputError
from remit.files import write_atomically
from remit.hosts import wording
from remit.hosts.hooks import DEADLINE_SECONDS, plans
from remit.hosts.hooks import claude_code as hook
from remit.hosts.hooks.options import read_options, spell_options
from remit.reports.terminal import safe
from remit_engine import EventError, parse_event

DEFAULT_RULESET = "coding-agent"

_PLACES = ("user", "settings")
_AS_MODULE = ["-P", "-m", "remit"]  # Without -P, a project's own `json.py` would run in place of Python's.


def install(argv: list[str]) -> str:
    options = {"ruleset": DEFAULT_RULESET} | read_options(argv, _PLACES)
    path = _settings_path(options)
    ruleset = options["ruleset"] = plans.identify(options["ruleset"])
    project = os.path.realpath(options.get("project", "."))
    if not os.path.isdir(project):
        raise InputError(f"{project}: there is no such folder")
    if "project" in options or "user" not in options:
        options["project"] = project
    if "store" in options:
        options["store"] = _lasting_store(options["store"])
    with hook.open_gate(ruleset, "install", options, project, project) as gate:
        gate.store.check()

    text, settings = _read(path)
    _remove_ours(settings)
    program, *words = _command()
    entry = {"type": "command", "command": program, "args": [*words, *spell_options(options)]}
    for event in hook.HANDLERS:
        # Only a call is blocked when the hook cannot start: a prompt must always get through.
        handler = entry | {"timeout": DEADLINE_SECONDS + 15} | ({"onFailure": "block"} if event == "PreToolUse" else {})
        group = ({"matcher": "*"} if "Tool" in event else {}) | {"hooks": [handler]}
        settings.setdefault("hooks", {}).setdefault(event, []).append(group)
    _write(path, text, settings)

    lines = [
        f"Added Remit's hook to {path}.",
        f"New sessions of Claude Code follow {options['ruleset']}, and `remit log` shows what is decided.",
        *wording.blind_spots(gate.policy.plan, hook.KINDS, "in Claude Code"),
    ]
    if settings.get("disableAllHooks"):
        lines.append("That file sets `disableAllHooks`, so no hook runs until you remove it.")
    return "\n".join(map(safe, lines))


def uninstall(argv: list[str]) -> str:
    path = _settings_path(read_options(argv, _PLACES))
    text, settings = _read(path)
    if not _remove_ours(settings):
        return safe(f"{path} has no hook of Remit's.")
    _write(path, text, settings)
    return safe(f"Removed Remit's hook from {path}.")


def _settings_path(options: dict[str, str]) -> Path:
    if all(place in options for place in _PLACES):
        raise InputError("give --user or --settings, not both")
    if "user" in options:
        return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "settings.json")
    # The local file, since the entries hold this machine's paths and would block every call on a colleague's.
    return Path(options.get("settings") or Path(options.get("project", "."), ".claude", "settings.local.json"))


def _lasting_store(url: str) -> str:
    """The hook runs wherever the agent has gone to, and ends after each event."""
    from remit.gate.stores import open_store, sqlite_path
    from remit.gate.stores.memory import MemoryStore

    if isinstance(open_store(url), MemoryStore):
        raise InputError("a hook ends after each event, so a store in memory would forget everything")
    return url if url.startswith("postgres") and "://" in url else os.path.abspath(sqlite_path(url))


def _command() -> list[str]:
    script = Path(sys.argv[0])
    if script.stem == "remit" and script.is_file():
        return [os.path.abspath(script), "hook"]
    return [sys.executable, *_AS_MODULE, "hook"]


def _read(path: Path) -> tuple[str, dict[str, Any]]:
    try:
        text = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
        if text.strip():
            json.loads(text)  # For its message, which has the line.
        settings = parse_event(text.strip() or "{}")
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: it is not JSON ({error.msg}), so it was left alone") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: it is not UTF-8, so it was left alone") from None
    except (EventError, RecursionError):
        raise InputError(f"{path}: it repeats a key, or is not plain JSON, so it was left alone") from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(settings, dict) or not isinstance(hooks, dict):
        raise InputError(f"{path}: the settings, and `hooks` in them, must be objects; it was left alone")
    for event in hook.HANDLERS:
        if not isinstance(hooks.get(event, []), list):
            raise InputError(f"{path}: `hooks.{event}` must be a list; the file was left alone")
    return text, settings


def _remove_ours(settings: dict[str, Any]) -> bool:
    """Groups and events go too, but only where Remit's entries were all that they held."""
    hooks, found = settings.get("hooks", {}), False
    for event in hooks.keys() & hook.HANDLERS.keys():
        for group in list(hooks[event]):
            handlers = group.get("hooks") if isinstance(group, dict) else None
            if isinstance(handlers, list) and any(map(_is_ours, handlers)):
                found = True
                handlers[:] = [handler for handler in handlers if not _is_ours(handler)]
                if not handlers:
                    hooks[event].remove(group)
                if not hooks[event]:
                    del hooks[event]
    if found and not hooks:
        del settings["hooks"]
    return found


def _is_ours(handler: object) -> bool:
    match handler:
        case {"command": str(program), "args": ["hook", *_]}:
            return Path(program).stem == "remit"
        case {"args": list(words)}:
            return words[: len(_AS_MODULE) + 1] == [*_AS_MODULE, "hook"]
    return False


def _write(path: Path, old_text: str, settings: dict[str, Any]) -> None:
    """With the file's own indentation and line ends, so that a diff shows only the change."""
    indent = re.search(r'\n([ \t]+)"', old_text)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text.replace("\n", "\r\n" if "\r\n" in old_text else "\n").encode(errors="backslashreplace"))
