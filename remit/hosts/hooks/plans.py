"""Find the hook's ruleset, and cache its plan, in memory and in the state folder, since compiling is slow.

A cached plan is used only while each source has the same text and each file of Remit that compiled it is unchanged.
"""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress
from hashlib import sha256
from typing import Any, NamedTuple

import remit
from remit.errors import InputError
from remit.files import write_atomically
from remit.hosts import state_folder
from remit.policy import Policy, load_with, read_text
from remit_engine import Plan

DEFAULT_RULESET = "coding-agent"

_FORMAT = 1


def project_file(project: str) -> str:
    """Where a project keeps its exceptions to the default ruleset, which the file imports."""
    return os.path.join(project, ".remit", "policy.remit")


def identify(ruleset: str | None, folder: str | None = None) -> str:
    """A bare word stays the name of a shipped ruleset. Anything else is a file, and gets its absolute path."""
    ruleset = ruleset or DEFAULT_RULESET
    is_name = "." not in ruleset and "/" not in ruleset and os.sep not in ruleset
    return ruleset if is_name else os.path.abspath(os.path.join(folder or "", ruleset))


def locate(ruleset: str | None, project: str | None) -> str:
    """As `identify`, but a project's own file stands in for the default ruleset."""
    ruleset = identify(ruleset, project)
    has_own = ruleset == DEFAULT_RULESET and project is not None and os.path.lexists(project_file(project))
    return project_file(project or "") if has_own else ruleset


class _Cached(NamedTuple):
    head: dict[str, Any]  # The digest of each source, and the stamp of each file of Remit's.
    policy: Policy


class PlanCache:
    def __init__(self) -> None:
        self._loaded: dict[str, _Cached] = {}

    def load(self, ruleset: str | None, project: str | None, baseline: str | None) -> tuple[Policy, list[str]]:
        """The policy, and the real paths of its files."""
        ruleset = locate(ruleset, project)
        file = os.path.join(state_folder(), "plans", _digest(f"{__file__}\0{ruleset}\0{baseline}")[:32] + ".json")
        cached = self._loaded.get(file)
        if cached is None or not _is_current(cached.head):
            cached = self._loaded[file] = _read(file) or _compile(ruleset, baseline, file)
        return cached.policy, [os.path.realpath(path) for path in cached.head["sources"]]


def _is_current(head: dict[str, Any]) -> bool:
    with suppress(OSError, ValueError):
        return (
            head["format"] == _FORMAT
            and all(_digest(read_text(path)) == digest for path, digest in head["sources"].items())
            and all(stamp(path) == known for path, known in head["compiler"].items())
        )
    return False


def _read(file: str) -> _Cached | None:
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError), open(file, "rb") as stream:
        if _is_current(head := json.loads(stream.readline())):
            return _Cached(head, Policy(Plan.from_json(stream.read())))
    return None


def _compile(ruleset: str, baseline: str | None, file: str) -> _Cached:
    sources: dict[str, str] = {}

    def read(path: str) -> str:
        text = read_text(path)
        sources[path] = _digest(text)  # Of what is compiled, not of what may be there a moment later.
        return text

    path = ruleset if os.path.isabs(ruleset) else _shipped(ruleset)
    try:
        policy = load_with(path.replace(os.sep, "/"), read, baseline=baseline and baseline.replace(os.sep, "/"))
    except remit.PlanError as error:
        raise InputError(str(error)) from None
    except remit.CompileError as error:
        check = f"remit check {path}" + (f" --baseline {baseline}" if baseline else "")
        raise InputError(f"the ruleset does not compile. Edit it until `{check}` passes.\n\n{error}") from None
    except OSError as error:
        advice = "Put the ruleset back, or run `remit hook install` with another"
        raise InputError(f"{error.filename or path}: {error.strerror}. {advice}.") from None
    head = {"format": _FORMAT, "sources": sources, "compiler": {each: stamp(each) for each in _own_files(policy)}}
    with suppress(OSError):  # Without it the hook is only slower.
        os.makedirs(state_folder(), 0o700, exist_ok=True)
        os.makedirs(os.path.dirname(file), 0o700, exist_ok=True)
        write_atomically(file, f"{json.dumps(head)}\n{policy.to_json()}".encode())
    return _Cached(head, policy)


def _shipped(name: str) -> str:
    import remit_std

    shipped = remit_std.rulesets()
    if name not in shipped:
        names = ", ".join(each for each in shipped if "/" not in each)
        raise InputError(f"no ruleset named `{name}` comes with Remit (there are {names}); for a file, write ./{name}")
    return os.path.join(shipped[name], "policy.remit")


def _own_files(policy: Policy) -> list[str]:
    """The compiler, the standard library, and the shipped rulesets that the policy imports."""
    import remit_std

    modules = [module for name, module in list(sys.modules.items()) if name.startswith("remit_")]
    folders = {os.path.dirname(module.__file__) for module in modules if module.__file__}
    imported = {os.path.dirname(path) for path in policy.compiled.sources} if policy.compiled else set()
    folders |= {str(folder) for name, folder in remit_std.rulesets().items() if f"remit:{name}" in imported}
    return [entry.path for folder in folders for entry in os.scandir(folder) if entry.is_file()]


def stamp(path: str) -> list[int]:
    status = os.stat(path)
    return [status.st_mtime_ns, status.st_size]


def _digest(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()
