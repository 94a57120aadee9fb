"""The hook's ruleset, compiled once and kept in the state folder, since compiling takes ten times a hook's own time.

A kept plan is used only while each source has the same text and each file of Remit that compiled it is unchanged.
"""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress
from hashlib import sha256

import remit
from remit.errors import InputError
from remit.hosts.standalone import state_folder
from remit.policy import Policy, load_with, read_text
from remit_engine import Plan

_FORMAT = 1


def identify(ruleset: str, folder: str | None = None) -> str:
    """A bare word stays the name of a shipped ruleset. Anything else is a file, and gets its absolute path."""
    is_name = "." not in ruleset and "/" not in ruleset and os.sep not in ruleset
    return ruleset if is_name else os.path.abspath(os.path.join(folder or "", ruleset))


def load(ruleset: str) -> tuple[Policy, list[str]]:
    """An identified ruleset, and the real paths of its files."""
    kept = os.path.join(state_folder(), "plans", _digest(f"{__file__}\0{ruleset}")[:32] + ".json")
    policy, sources = _recall(kept) or _compile(ruleset, kept)
    return policy, [os.path.realpath(path) for path in sources]


def _recall(kept: str) -> tuple[Policy, dict[str, str]] | None:
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError), open(kept, "rb") as stream:
        head = json.loads(stream.readline())
        if (
            head["format"] == _FORMAT
            and all(_digest(read_text(path)) == digest for path, digest in head["sources"].items())
            and all(_stamp(path) == stamp for path, stamp in head["compiler"].items())
        ):
            return Policy(Plan.from_json(stream.read())), head["sources"]
    return None


def _compile(ruleset: str, kept: str) -> tuple[Policy, dict[str, str]]:
    from remit.files import write_atomically

    sources: dict[str, str] = {}

    def read(path: str) -> str:
        text = read_text(path)
        sources[path] = _digest(text)  # Of what is compiled, not of what may be there a moment later.
        return text

    path = ruleset if os.path.isabs(ruleset) else _shipped(ruleset)
    try:
        policy = load_with(path.replace(os.sep, "/"), read)
    except remit.PlanError as error:
        raise InputError(str(error)) from None
    except remit.CompileError as error:
        raise InputError(
            f"the ruleset does not compile. Edit it until `remit check {path}` passes.\n\n{error}"
        ) from None
    except OSError as error:
        advice = "Put the ruleset back, or run `remit hook install` with another"
        raise InputError(f"{path}: {error.strerror}. {advice}.") from None
    head = {"format": _FORMAT, "sources": sources, "compiler": {file: _stamp(file) for file in _compiler_files()}}
    with suppress(OSError):  # Without it the hook is only slower.
        os.makedirs(state_folder(), 0o700, exist_ok=True)
        os.makedirs(os.path.dirname(kept), 0o700, exist_ok=True)
        write_atomically(kept, f"{json.dumps(head)}\n{policy.to_json()}".encode())
    return policy, sources


def _shipped(name: str) -> str:
    import remit_std

    shipped = remit_std.rulesets()
    if name not in shipped:
        names = ", ".join(each for each in shipped if "/" not in each)
        raise InputError(f"no ruleset named `{name}` comes with Remit (there are {names}); for a file, write ./{name}")
    return os.path.join(shipped[name], "policy.remit")


def _compiler_files() -> list[str]:
    """The standard library's among them."""
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("remit_")]
    folders = {os.path.dirname(module.__file__) for module in modules if module.__file__}
    return [entry.path for folder in folders for entry in os.scandir(folder) if entry.is_file()]


def _stamp(path: str) -> list[int]:
    status = os.stat(path)
    return [status.st_mtime_ns, status.st_size]


def _digest(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()
