"""A plan that is ready to run, and the ways to get one. Loading a compiled plan imports nothing of the compiler."""

from __future__ import annotations

import errno
import os
import posixpath
from collections.abc import Mapping
from typing import TYPE_CHECKING

from remit.errors import InputError
from remit_engine import Engine, Evaluator, Plan, PlanError

if TYPE_CHECKING:
    from remit_compiler import Compiled
    from remit_compiler.imports import Read

MAX_FILE_BYTES = 64 * 2**20


class Policy:
    """Safe to share between threads. It holds no state: each `engine()` has its own."""

    def __init__(self, plan: Plan, compiled: Compiled | None = None) -> None:
        self.plan = plan
        self.compiled = compiled  # `None` if it was loaded from a plan, which has no sources.
        self.evaluator = Evaluator(plan)

    @property
    def digest(self) -> str:
        """Of the meaning alone: comments, layout and the order of statements leave it as it is."""
        return self.plan.digest

    def engine(self, state: str | bytes | None = None) -> Engine:
        """An engine with a fresh state, or with one that `Engine.save` gave."""
        return Engine(self.evaluator, state)

    def to_json(self) -> str:
        return self.plan.to_json()

    def source_line(self, at: str | None) -> str | None:
        """The line that a finding's `at` names, if the sources are at hand."""
        if self.compiled is None or at is None or at not in self.compiled.spans:
            return None
        from remit_lang.source import clean

        span = self.compiled.spans[at]
        return clean(self.compiled.sources[span.file]).split("\n")[span.line - 1]


def load(path: str | os.PathLike[str], baseline: str | os.PathLike[str] | None = None) -> Policy:
    """Compile a ruleset, or read a compiled plan. `baseline` is an organisation's ruleset, to put under it.

    Raises `CompileError`, `PlanError`, `InputError` or `OSError`.
    """
    return add_baseline(load_with(*_on_disk(path)), baseline)


def add_baseline(policy: Policy, baseline: str | os.PathLike[str] | None) -> Policy:
    """The policy with the baseline in this file under it, if one is named."""
    return policy if baseline is None else _over(policy, *_on_disk(baseline))


def compile_sources(sources: Mapping[str, str], entry: str = "policy.remit", baseline: str | None = None) -> Policy:
    """Compile a ruleset whose files are given as texts, by their paths. Nothing else is read."""
    return load_with(entry, _reader(sources), baseline=baseline)


def with_baseline(team: Plan, sources: Mapping[str, str], entry: str) -> Plan:
    """The plan with a baseline under it. Raises `CompileError`, `PlanError` or `InputError`."""
    return _compile_baseline(team, entry, _reader(sources), "").plan


def check_baseline(sources: Mapping[str, str], entry: str) -> None:
    """Raises `CompileError` or `InputError` for the mistakes that show without a team's tools."""
    with_baseline(no_team().plan, sources, entry)


def baseline_sources(path: str | os.PathLike[str]) -> tuple[dict[str, str], str]:
    """A checked baseline's files, by their paths from its folder, and the name of the first."""
    from remit_compiler.imports import SHIPPED

    file, read, folder = _on_disk(path)
    texts = _compile_baseline(no_team().plan, file, read, folder).sources
    start = posixpath.dirname(file) or "."
    own = {posixpath.relpath(name, start): text for name, text in texts.items() if not name.startswith(SHIPPED)}
    return own, posixpath.basename(file)


def no_team() -> Policy:
    """What a baseline is checked against when it stands alone: no tools, and any `actor` and `facts`."""
    return compile_sources({"policy.remit": 'import "open.yaml"', "open.yaml": "{actor: true, facts: true}"})


def _on_disk(path: str | os.PathLike[str]) -> tuple[str, Read, str]:
    folder = "" if os.path.isabs(path) else os.getcwd().replace(os.sep, "/")
    return os.fspath(path).replace(os.sep, "/"), read_text, folder


def _reader(sources: Mapping[str, str]) -> Read:
    texts = {posixpath.normpath(path): text for path, text in sources.items()}

    def read(path: str) -> str:
        if (text := texts.get(posixpath.normpath(path))) is None:
            raise FileNotFoundError(errno.ENOENT, "No such source", path)
        return text

    return read


def load_with(path: str, read: Read, folder: str = "", baseline: str | None = None) -> Policy:
    """`read` gives each file's text, or raises `OSError` or `UnicodeDecodeError`. Relative paths start at `folder`."""
    text = _read_entry(path, read)
    if _is_plan(path, text):
        try:
            policy = Policy(Plan.from_json(text))
        except PlanError as error:
            raise PlanError(f"{path}: {error}") from None
    else:
        compiled = _compile(path, text, read, folder)
        policy = Policy(compiled.plan, compiled)
    return policy if baseline is None else _over(policy, baseline, read, folder)


def _over(policy: Policy, baseline: str, read: Read, folder: str) -> Policy:
    compiled = _compile_baseline(policy.plan, baseline, read, folder)
    return Policy(compiled.plan, policy.compiled and policy.compiled.over(compiled))


def _compile_baseline(team: Plan, path: str, read: Read, folder: str) -> Compiled:
    text = _read_entry(path, read)
    if _is_plan(path, text):
        raise InputError(
            f"{path}: a baseline is checked against each team's tools, so give its .remit file, not a plan"
        )
    return _compile(path, text, read, folder, team)


def _is_plan(path: str, text: str) -> bool:
    return path.lower().endswith(".json") or text.startswith("{")


def _read_entry(path: str, read: Read) -> str:
    try:
        return read(path)
    except UnicodeDecodeError as error:
        from remit_compiler.imports import why_unreadable

        cause, fix = why_unreadable(error)
        raise InputError(f"{path}: {cause}; {fix}") from None


def _compile(path: str, text: str, read: Read, folder: str, team: Plan | None = None) -> Compiled:
    import remit_std
    from remit_compiler import compile_ruleset

    library = {name: remit_std.read(name) for name in remit_std.NAMES}
    return compile_ruleset(path, text, _or_shipped(read), library, folder, team)


def _or_shipped(read: Read) -> Read:
    """Reads `remit:NAME/FILE` from the rulesets that come with Remit, and any other path with `read`."""
    from remit_compiler.imports import SHIPPED

    return lambda path: read_shipped(path.removeprefix(SHIPPED)) if path.startswith(SHIPPED) else read(path)


def read_shipped(path: str) -> str:
    import remit_std
    from remit_compiler.problems import listed
    from remit_lang.diagnostics.model import did_you_mean

    name, file = posixpath.split(path)
    shipped = remit_std.rulesets()
    files = sorted(os.listdir(shipped[name])) if name in shipped else []
    if file in files:
        return read_text(os.path.join(shipped[name], file))
    written, known = (file, files) if files else (name, sorted(shipped))
    error = FileNotFoundError(errno.ENOENT, "No such file comes with Remit", path)
    error.add_note(did_you_mean(written, known) or f"there are {listed(map('`{}`'.format, known), most=30)}")
    raise error


def read_text(path: str) -> str:
    with open(path, "rb") as stream:
        content = stream.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise OSError(errno.EFBIG, f"It is larger than {MAX_FILE_BYTES >> 20} MiB", path)
    return content.decode("utf-8-sig")
