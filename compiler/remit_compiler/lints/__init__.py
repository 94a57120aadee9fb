"""Warnings: what compiles but is likely a mistake. Each can be silenced with `# remit: ignore CODE`.

A warning that is often wrong gets ignored along with those that are right, so where a lint cannot tell, it is quiet.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import filterfalse
from typing import TYPE_CHECKING

from remit_compiler.imports import SHIPPED
from remit_compiler.lints.configuration import Risk, risks
from remit_compiler.lints.ignore_comments import IgnoreComments
from remit_compiler.lints.invisible_characters import hidden_characters
from remit_compiler.lints.operands import weak_operands
from remit_compiler.lints.optional_arguments import avoidable_denials
from remit_compiler.lints.targets import stray_call_targets
from remit_compiler.lints.unused import unused
from remit_lang.diagnostics.model import Diagnostic

if TYPE_CHECKING:
    from remit_compiler import Compiled

__all__ = ["Risk", "find_warnings", "risks"]


def find_warnings(compiled: Compiled, more: Iterable[Diagnostic] = ()) -> list[Diagnostic]:
    """The ruleset's warnings and `more`, less those that a comment silences, in the order of the text."""
    found = [
        *compiled.warnings,
        *compiled.catalogue.warnings,
        *unused(compiled),
        *avoidable_denials(compiled),
        *weak_operands(compiled),
        *stray_call_targets(compiled.modules),
        *hidden_characters(compiled),
        *(_placed(risk, compiled) for risk in risks(compiled.plan)),
        *more,
    ]
    ignores = IgnoreComments(compiled.modules, compiled.sources)
    own = (warning for warning in dict.fromkeys(found) if _is_editable(warning.file, compiled))
    return sorted(filterfalse(ignores.covers, own), key=lambda warning: (warning.span, warning.code))


def _is_editable(file: str, compiled: Compiled) -> bool:
    """A shipped ruleset and a baseline are other people's, and are checked on their own."""
    is_baseline = file.endswith(".remit") and all(module.file != file for module in compiled.modules)
    return not (is_baseline or file.startswith(SHIPPED))


def _placed(risk: Risk, compiled: Compiled) -> Diagnostic:
    """With no grant to point at, it goes on the first statement, where a comment can still silence it."""
    span = compiled.span(risk.at) if risk.at else compiled.modules[0].statements[0].span
    return Diagnostic(risk.code, span, risk.message, risk.fix)
