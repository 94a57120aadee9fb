"""The hook's options, the gate that they lead to, and the facts that the hook vouches for."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from remit.errors import InputError
from remit.gate import Gate
from remit.hosts import standalone, state_folder
from remit.hosts.hooks import plans

if TYPE_CHECKING:
    from remit.hosts.gates import HostGate

_MAX_OPEN_GATES = 16


class HookOptions(NamedTuple):
    ruleset: str | None = None
    project: str | None = None
    host: str | None = None
    baseline: str | None = None
    observe: bool = False
    approve: bool = False
    store: str | None = None
    actor: str | None = None
    facts: str | None = None
    scorer_url: str | None = None
    scorer_model: str | None = None
    server: str | None = None

    def words(self) -> list[str]:
        """As a command line."""
        words = [self.ruleset] if self.ruleset else []
        for name, value in self._asdict().items():
            if value and name != "ruleset":
                words += [f"--{name.replace('_', '-')}", *([] if value is True else [value])]
        return words

    @property
    def baseline_file(self) -> str | None:
        return self.baseline and os.path.abspath(os.path.join(self.project or "", self.baseline))

    @property
    def agent(self) -> str:
        """Whose state it is: a ruleset's in a project, whichever coding agent runs there.

        An organisation's hook with a baseline may run beside a project's own, so the two keep their states apart.
        """
        ruleset = plans.identify(self.ruleset, self.project)
        ruleset += f" over {self.baseline_file}" if self.baseline else ""
        return standalone.agent_name(f"hook {ruleset} in {self.project or 'any project'}")


class OpenGate(NamedTuple):
    gate: HostGate
    sources: list[str]  # The real paths of the ruleset's files.


class Gates:
    """Keeps gates open between events, while their rulesets and their stores' files stay the same."""

    def __init__(self, *, may_wait: bool = True) -> None:
        self.may_wait = may_wait  # For an approver on a server. The resident process has other events to answer.
        self._plans = plans.PlanCache()
        self._open: dict[object, tuple[Gate, int | None]] = {}
        self._servers: dict[object, HostGate] = {}

    def open(self, options: HookOptions) -> OpenGate:
        variables = [(name, os.environ[name]) for name in os.environ if name.startswith(("REMIT_", "PG"))]
        key = options, os.getcwd(), state_folder(), *variables
        if options.server:
            if key not in self._servers:
                self._servers[key] = _remote_gate(options.server, options)
            return OpenGate(self._servers[key], [])
        policy, sources = self._plans.load(options.ruleset, options.project, options.baseline_file)
        gate, inode = self._open.get(key, (None, None))
        if gate is None or gate.policy is not policy or inode != _inode(gate):
            if gate is not None or len(self._open) >= _MAX_OPEN_GATES:
                self.close()
            gate = standalone.open_gate(policy, options.agent, options._asdict(), hold_asks=True)
            gate.store.check()
            self._open[key] = gate, _inode(gate)
        return OpenGate(gate, sources)

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1][0].close()
        while self._servers:
            self._servers.popitem()[1].close()


def _remote_gate(url: str, options: HookOptions) -> HostGate:
    from remit.hosts.gates.remote import RemoteGate

    local = options.ruleset, options.baseline, options.observe, options.store, options.scorer_url, options.scorer_model
    if any(local):
        raise InputError(
            "with --server, the ruleset, the baseline, the mode, the store and the scorer are the server's"
        )
    return RemoteGate(url, actor=standalone.json_option(options._asdict(), "actor"))


def _inode(gate: Gate) -> int | None:
    path = getattr(gate.store, "name", "")
    return os.stat(path).st_ino if os.path.isfile(path) else None


def facts_for(opened: OpenGate, options: HookOptions, cwd: str | None, folders: Iterable[object]) -> dict[str, Any]:
    """Those that the catalogue lists. `folders` are the host's additional directories, and are read only if wanted."""
    plan, project = opened.gate.policy.plan, options.project
    schema = None if plan.facts is None else plan.schemas[plan.facts].schema
    listed = schema.get("properties") if isinstance(schema, dict) else None
    if project is None and "project" in (listed or ()):
        raise InputError("the project's folder is not known: give the hook --project, or set CLAUDE_PROJECT_DIR")
    known: dict[str, Callable[[], object]] = {
        "project": lambda: project,
        "cwd": lambda: cwd,
        "home": lambda: os.path.realpath(os.path.expanduser("~")),
        "protected": lambda: [*opened.sources, *_own_places(options)],
        "directories": lambda: _real_folders([*folders, *_worktrees(project)], project) if project else None,
        "temporary": _temporary_folders,
        "approves": lambda: options.approve,
        "observes": lambda: opened.gate.observes,
    }
    # A log's events have `project` and `cwd` too, so that any ruleset can be tried on them.
    facts = {name: read() for name, read in known.items() if name in (listed or ("project", "cwd"))}
    given = standalone.json_option(options._asdict(), "facts") or {}
    return given | {name: value for name, value in facts.items() if value is not None}


def _own_places(options: HookOptions) -> list[str]:
    """Where a write could switch the hook off: its state, and its Python environment, such as the project's `.venv`."""
    store, project = options.store or standalone.default_store(), options.project or ""
    files = [store + end for end in ("", "-wal", "-shm", "-journal", "-lost")] if os.path.isabs(store) else []
    exceptions = [os.path.dirname(plans.project_file(project))] if project else []
    files = [file for file in files if os.path.dirname(file) != state_folder()]
    places = map(os.path.realpath, [state_folder(), sys.prefix, *files, *exceptions])
    # A system's Python is in `/usr`, and the project may be `/usr/src/app`.
    return [place for place in places if not os.path.join(project, "").startswith(os.path.join(place, ""))]


def _temporary_folders() -> list[str]:
    """On macOS a command says `/tmp` where a resolved path says `/private/tmp`, so both are listed."""
    named = [os.environ.get(name, "") for name in ("TMPDIR", "TEMP")] + ["/tmp"] * (os.name == "posix")
    folders = [os.path.normpath(folder) for folder in named if os.path.isabs(folder)]
    return list(dict.fromkeys([*folders, *map(os.path.realpath, folders)]))


def _real_folders(folders: Iterable[object], base: str) -> list[str]:
    paths = (os.path.expanduser(each) for each in folders if isinstance(each, str) and each and "\0" not in each)
    return list(dict.fromkeys(os.path.realpath(os.path.join(base, path)) for path in paths))


def _worktrees(project: str) -> Iterator[str]:
    records = os.path.join(project, ".git", "worktrees")
    for name in os.listdir(records) if os.path.isdir(records) else ():
        with suppress(OSError, ValueError), open(os.path.join(records, name, "gitdir"), encoding="utf-8") as file:
            if os.path.isfile(link := os.path.join(records, name, file.read().strip())):
                yield os.path.dirname(link)
