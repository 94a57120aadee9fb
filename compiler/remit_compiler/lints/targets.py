"""Warns of `result of a, b`, which selects the results of `a` but the calls of `b`."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from remit_lang import syntax
from remit_lang.diagnostics.model import Diagnostic


def stray_call_targets(modules: Iterable[syntax.Module]) -> Iterator[Diagnostic]:
    for rule in (each for module in modules for each in module.statements if isinstance(each, syntax.Rule)):
        if any(isinstance(clause, syntax.Limit) and clause.measure == "calls" for clause in rule.clauses):
            continue
        for before, target in pairwise(rule.targets):
            is_stray = isinstance(before, syntax.ResultOf) and isinstance(target, syntax.Tools | syntax.Effect)
            if is_stray and not any(
                isinstance(each, syntax.ResultOf) and each.tools == target for each in rule.targets
            ):
                message = "`result of` covers one target, so this one selects calls and not their answers"
                yield Diagnostic("W014", target.span, message, "repeat `result of`; if you mean calls, list them first")
