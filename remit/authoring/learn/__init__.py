"""`remit learn`: proposes the narrowest changes to a ruleset that would have spared the questions of good runs.

It works in rounds, and a replay confirms each round's proposals. Entries and sources come first, since they fill in
what the ruleset's author left room for, and waivers only for what those leave. It ends when a round finds nothing
new, so a second run changes nothing.
"""

from __future__ import annotations

import os
import posixpath
from collections.abc import Callable, Sequence
from typing import NamedTuple

from remit.authoring.learn.additions import propose_additions
from remit.authoring.learn.evidence import Evidence
from remit.authoring.learn.pinning import pinning_tests
from remit.authoring.learn.proposals import Proposal, written
from remit.authoring.learn.questions import Asked, Progress
from remit.authoring.learn.recording import Recording
from remit.authoring.learn.waivers import propose_waivers
from remit.authoring.source_text import literal, yaml_item
from remit.errors import InputError
from remit.policy import Policy, load, load_with, read_text
from remit.reports.value_masker import ValueMasker
from remit_engine import load_operators
from remit_lang import syntax
from remit_lang.diagnostics.render import CompileError
from remit_lang.formatting.formatter import format_source

_HEAD = (
    "# Proposed by `remit learn` from runs that were vouched for. Review each, and delete those that you do not want.\n"
)


class Lesson(NamedTuple):
    before: Asked
    after: Asked
    proposals: Sequence[Proposal]
    added: str  # The proposals, as they are written.
    files: dict[str, str]  # The new text of each file that changes, in the order in which to write them.
    tests: int
    withheld: int  # The proposals that would have let a rejected call through.


class Learner:
    def __init__(self, ruleset: str, baseline: str | None) -> None:
        self._ruleset, self._baseline = ruleset.replace(os.sep, "/"), baseline
        self.policy = load(ruleset, baseline)
        if self.policy.compiled is None:
            raise InputError(f"{ruleset}: this is a compiled plan; give the .remit file, to which `learn` can add")
        folder, name = posixpath.split(self._ruleset)
        stem = "learnt" if name == "policy.remit" else f"{posixpath.splitext(name)[0]}-learnt"
        self.file, self._test_file = (posixpath.join(folder, stem + ending) for ending in (".remit", ".test.yaml"))
        self._entry = self.policy.compiled.modules[0]
        self._is_imported = any(_is_same(module.file, self.file) for module in self.policy.compiled.modules)
        if os.path.lexists(self.file) and not self._is_imported:
            raise InputError(f"{self.file} exists, but {ruleset} does not import it; import it, or move it away")
        self._existing = read_text(self.file).replace("\r\n", "\n") if self._is_imported else _HEAD

    def learn(self, recording: Recording, progress: Progress) -> Lesson:
        assert self.policy.compiled is not None
        load_operators()
        masker = ValueMasker()
        before = asked = Asked(self.policy, recording).replay(None, progress, masker)
        evidence = Evidence(self.policy.compiled.catalogue, recording, masker)
        accepted: list[Proposal] = []
        tried: set[str] = set()
        rejected, withheld = before.passed_over.intersection(recording.rejected), 0

        def keeps_asking(proposals: list[Proposal]) -> bool:
            runs = {recording.rejected[position] for position in rejected}
            return rejected <= Asked(self._compile(proposals), recording).replay(runs, progress).passed_over

        while new := propose_additions(asked, evidence, tried) or propose_waivers(asked, evidence, tried):
            tried.update(proposal.statement for proposal in new)
            new = _those_that(self._compiles, accepted, new)
            if rejected:
                safe = _those_that(keeps_asking, accepted, new)
                new, withheld = safe, withheld + len(new) - len(safe)
            while new:
                runs = set(asked.run_by_position().values())
                trial = Asked(self._compile([*accepted, *new]), recording).replay(runs, progress)
                still = {question.key for question in trial.questions}
                useful = [each for each in new if any(question.key not in still for question in each.questions)]
                if len(useful) == len(new):
                    accepted, asked = [*accepted, *new], trial
                    break
                new = useful
        if not accepted:
            return Lesson(before, asked, [], "", {}, 0, withheld)
        files = self._sources(accepted)
        tests = list(pinning_tests(accepted, self.policy, asked.policy, evidence))
        if tests:
            files[self._test_file] = self._tests_so_far() + "\n".join(tests)
        return Lesson(before, asked, accepted, self._added(accepted), files, len(tests), withheld)

    def _compiles(self, proposals: list[Proposal]) -> bool:
        """A value from a log may be no valid host, say."""
        try:
            self._compile(proposals)
        except CompileError:
            return False
        return True

    def _compile(self, proposals: Sequence[Proposal]) -> Policy:
        texts = {posixpath.normpath(name): text for name, text in self._sources(proposals).items()}
        folder = "" if os.path.isabs(self._ruleset) else os.getcwd().replace(os.sep, "/")
        return load_with(
            self._ruleset, lambda path: texts.get(posixpath.normpath(path)) or read_text(path), folder, self._baseline
        )

    def _added(self, proposals: Sequence[Proposal]) -> str:
        return format_source(written(proposals, self._existing), self.file)

    def _sources(self, proposals: Sequence[Proposal]) -> dict[str, str]:
        sources = {self.file: f"{self._existing.rstrip()}\n\n{self._added(proposals)}"}
        return sources if self._is_imported else sources | {self._ruleset: self._with_import()}

    def _with_import(self) -> str:
        """The ruleset's own bytes, with one more line after its last import of a file."""
        with open(self._ruleset, encoding="utf-8", newline="") as file:
            lines = file.readlines()
        ending = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
        starts = {statement.span.line for statement in self._entry.statements if not isinstance(statement, _IMPORTS)}
        ends = (each.span.end_line for each in self._entry.statements if isinstance(each, syntax.Import))
        at = max((line for line in ends if line not in starts), default=len(lines))
        if at and not lines[at - 1].endswith(("\n", "\r")):
            lines[at - 1] += ending
        return "".join([*lines[:at], f"import {literal(posixpath.basename(self.file))}{ending}", *lines[at:]])

    def _tests_so_far(self) -> str:
        if os.path.exists(self._test_file):
            return read_text(self._test_file).replace("\r\n", "\n").rstrip() + "\n\n"
        keys = {"ruleset": posixpath.basename(self._ruleset)}
        if self._baseline is not None:
            keys["baseline"] = os.path.relpath(self._baseline, os.path.dirname(self._ruleset) or ".")
        named = "".join(f"{key}: {yaml_item(value)}\n" for key, value in keys.items())
        return f"# These pin what `remit learn` proposed. Delete a test with its proposal.\n{named}tests:\n"


_IMPORTS = (syntax.Import, syntax.ImportStd)


def _those_that(
    is_sound: Callable[[list[Proposal]], bool], accepted: list[Proposal], new: list[Proposal]
) -> list[Proposal]:
    """The new proposals that can join the accepted ones. One that cannot must not cost the others."""
    if not new or is_sound([*accepted, *new]):
        return new
    if len(new) == 1:
        return []
    first = _those_that(is_sound, accepted, new[: len(new) // 2])
    return first + _those_that(is_sound, [*accepted, *first], new[len(new) // 2 :])


def _is_same(first: str, second: str) -> bool:
    return os.path.realpath(first) == os.path.realpath(second)
