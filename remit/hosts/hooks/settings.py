"""Add Remit's entries to a coding agent's settings, find them and remove them. The rest of the file stays as it is."""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from remit.errors import InputError
from remit.files import write_atomically
from remit.gate.settings import check_defaults
from remit.gate.stores import open_store, sqlite_path
from remit.gate.stores.memory import MemoryStore
from remit.hosts import wording
from remit.hosts.hooks import plans, session
from remit.hosts.hooks.client import DEADLINE_SECONDS
from remit.hosts.hooks.dialects import INSTALLABLE
from remit.hosts.hooks.dialects.base import Dialect, Stage
from remit.hosts.hooks.gates import Gates, HookOptions, facts_for
from remit_engine import EventError, parse_event

_AS_MODULE = ["-P", "-m", "remit"]  # Without -P, a project's own `json.py` would run in place of Python's.
# The resident process may use up one deadline, and the hook's own process another.
_HOST_TIMEOUT_SECONDS = 2 * DEADLINE_SECONDS + 30

_PROJECT_FILE = f"""\
# What coding agents may do in this project. Commit it. Each edit counts from the next call.

import "remit:{plans.DEFAULT_RULESET}"

# An exception is one line, and `remit learn` proposes some from what you have approved. For example:
# waive installs when only("npm install") because "Packages are reviewed in the pull request."
"""


def install(options: HookOptions, dialect: type[Dialect], path: Path, *, for_user: bool) -> list[str]:
    """Gives what to tell the user. Nothing is written unless the ruleset compiles and the store opens."""
    project = os.path.realpath(options.project or ".")
    if not os.path.isdir(project):
        raise InputError(f"{project}: there is no such folder")
    if options.approve and dialect({}).approve() is None:
        raise InputError(f"a hook cannot skip {dialect.title}'s own prompts, so leave out --approve")
    options = options._replace(
        ruleset=options.ruleset if options.server else plans.identify(options.ruleset),
        project=None if for_user and options.project is None else project,
        baseline=options.baseline and os.path.abspath(options.baseline),
        store=options.store and _lasting_store(options.store),
    )
    with closing(Gates()) as gates:
        opened = gates.open(here := options._replace(project=project))
        plan = opened.gate.policy.plan
        check_defaults(plan, None, facts_for(opened, here, project, ()))

    text, settings = _read(path)
    _remove_ours(settings)
    command = [*_command(), *options.words()]
    seconds = _HOST_TIMEOUT_SECONDS + (session.SERVER_WAIT_SECONDS if options.server else 0)
    for event, stage in dialect.stages.items():
        # Only a call is blocked when the hook cannot start: a prompt must always get through.
        handler = dialect.handler(command, seconds, must_run=stage is Stage.CALL and not options.observe)
        matcher = {"matcher": "*"} if stage in (Stage.CALL, Stage.RESULT) else {}
        settings.setdefault("hooks", {}).setdefault(event, []).append(matcher | {"hooks": [handler]})
    _write(path, text, settings)

    lines = [f"Added Remit's hook to {_shown(path)}."]
    if options.project and not options.server and plans.locate(options.ruleset, project) == plans.DEFAULT_RULESET:
        (file := Path(plans.project_file(project))).parent.mkdir(exist_ok=True)
        write_atomically(file, _PROJECT_FILE.encode())
        lines.append(f"Made {_shown(file)}, which imports the {plans.DEFAULT_RULESET} ruleset. Exceptions go there.")
    ruleset = options.server or _shown(plans.locate(options.ruleset, options.project))
    log = "its console" if options.server else "`remit log`"
    lines.append(f"New sessions of {dialect.title} follow {ruleset}, and {log} shows what is decided.")
    if options.observe:
        lines.append(
            "It only observes, and holds nothing back. Install it again without `--observe` to enforce the rules."
        )
    lines += wording.blind_spots(plan, session.KINDS, f"in {dialect.title}")
    if settings.get("disableAllHooks"):
        lines.append("That file sets `disableAllHooks`, so no hook runs until you remove it.")
    return [*lines, *dialect.after_install.splitlines()]


def uninstall(path: Path) -> bool:
    text, settings = _read(path)
    if found := _remove_ours(settings):
        _write(path, text, settings)
    return found


def installed_arguments(project: str, host: str | None) -> list[str] | None:
    """What follows `remit hook` in the project's settings, or else in the user's."""
    for folder in project, None:
        for dialect in [INSTALLABLE[host]] if host else INSTALLABLE.values():
            if (arguments := _arguments_in(dialect.settings_path(folder))) is not None:
                return arguments
    return None


def project_around(folder: str) -> str:
    """The nearest folder at or above this one that has a hook or a ruleset of its own, or else this one."""
    for each in map(str, (Path(folder), *Path(folder).parents)):
        own_files = {dialect.settings_path(each) for dialect in INSTALLABLE.values()}
        own_files -= {dialect.settings_path(None) for dialect in INSTALLABLE.values()}
        if os.path.exists(plans.project_file(each)) or any(_arguments_in(file) is not None for file in own_files):
            return each
    return folder


def _arguments_in(file: str) -> list[str] | None:
    with suppress(InputError, OSError):
        for _, group in _groups(_read(Path(file))[1]):
            for handler in group["hooks"]:
                if (arguments := _our_arguments(handler)) is not None:
                    return arguments
    return None


def _shown(path: str | Path) -> str:
    return str(path).removeprefix(os.path.join(os.getcwd(), "")).removeprefix(f".{os.sep}")


def _lasting_store(url: str) -> str:
    """The hook runs wherever the agent has gone to, and its process does not last."""
    if isinstance(open_store(url), MemoryStore):
        raise InputError("a hook's process does not last, so a store in memory would forget everything")
    return url if url.startswith("postgres") and "://" in url else os.path.abspath(sqlite_path(url))


def _command() -> list[str]:
    for script in Path(sys.argv[0]), Path(sysconfig.get_path("scripts"), "remit"):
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
    for event in (event for dialect in INSTALLABLE.values() for event in dialect.stages):
        if not isinstance(hooks.get(event, []), list):
            raise InputError(f"{path}: `hooks.{event}` must be a list; the file was left alone")
    return text, settings


def _groups(settings: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for event, groups in list(settings.get("hooks", {}).items()):
        for group in list(groups) if isinstance(groups, list) else ():
            if isinstance(group, dict) and isinstance(group.get("hooks"), list):
                yield event, group


def _remove_ours(settings: dict[str, Any]) -> bool:
    """Groups and events go too, but only where Remit's entries were all that they held."""
    hooks, found = settings.get("hooks", {}), False
    for event, group in _groups(settings):
        theirs = [handler for handler in group["hooks"] if _our_arguments(handler) is None]
        if theirs != group["hooks"]:
            found, group["hooks"] = True, theirs
            if not theirs:
                hooks[event].remove(group)
            if not hooks[event]:
                del hooks[event]
    if found and not hooks:
        del settings["hooks"]
    return found


def _our_arguments(handler: object) -> list[str] | None:
    """What follows `remit hook`, if that is what an entry runs."""
    words: list[Any] = []
    match handler:
        case {"command": str(program), "args": list(arguments)}:
            words = [program, *arguments]
        case {"command": str(line)}:
            with suppress(ValueError):
                words = shlex.split(line.partition(" || exit ")[0])
    match words:
        case [program, "hook", *arguments] if Path(program).stem == "remit":
            return arguments
        case [_, "-P", "-m", "remit", "hook", *arguments]:
            return arguments
    return None


def _write(path: Path, old_text: str, settings: dict[str, Any]) -> None:
    """With the file's own indentation and line ends, so that a diff shows only the change."""
    indent = re.search(r'\n([ \t]+)"', old_text)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, text.replace("\n", "\r\n" if "\r\n" in old_text else "\n").encode(errors="backslashreplace"))
