"""The closures for loops, and the allowance of steps that keeps nested ones from taking for ever."""

from __future__ import annotations

from typing import Any

from remit_engine.eval.closures import Namer
from remit_engine.eval.context import Run, Scene
from remit_engine.unknown import WRONG_TYPE, Unknown, settle

MAX_STEPS = 1_000_000
"""In all the expressions of one clause."""

_TOO_MANY_STEPS = Unknown(f"it needs more than {MAX_STEPS:,} loop steps")


class _OutOfSteps(Exception):
    pass


def counting_steps(run: Run, *, alone: bool = True) -> Run:
    """Unless the expression is alone in its clause, whatever runs the clause sets `scene.steps_left` first."""

    def counted(scene: Scene) -> Any:
        if alone:
            scene.steps_left = MAX_STEPS
        if scene.variables is None:
            scene.variables = {}
        try:
            return run(scene)
        except _OutOfSteps:
            return _TOO_MANY_STEPS

    return counted


def items_of(source: Any) -> list[Any] | Unknown:
    if type(source) is list or type(source) is Unknown:
        return source
    # A map has no order of its own, and the order in which an agent wrote its keys must not matter.
    return sorted(source) if type(source) is dict else WRONG_TYPE


def _spend(scene: Scene, steps: int) -> None:
    scene.steps_left -= steps
    if scene.steps_left < 0:
        raise _OutOfSteps


def variable(depth: int, general: Run) -> Run:
    return lambda scene: general(scene) if (item := scene.variables[depth]) is None or type(item) is Unknown else item


def listing(source: Run, depth: int, element: Run, condition: Run | None, name: Namer) -> Run:
    def run(scene: Scene) -> Any:
        items = items_of(source(scene))
        if isinstance(items, Unknown):
            return name(items)
        _spend(scene, len(items))
        variables, built, doubts = scene.variables, [], []
        for variables[depth] in items:
            keep = True if condition is None else condition(scene)
            if keep is True:
                built.append(element(scene))
            elif keep is not False:
                doubts.append(keep)
        return name(doubt) if doubts and isinstance(doubt := settle(doubts, True), Unknown) else built

    return run


def quantifier(source: Run, depth: int, element: Run, decisive: bool, name: Namer) -> Run:
    """`any` or `all` over a loop with no `if`, which may stop at the first item that settles it."""
    neutral = not decisive

    def run(scene: Scene) -> Any:
        items = items_of(source(scene))
        if isinstance(items, Unknown):
            return name(items)
        _spend(scene, len(items))
        variables, doubts = scene.variables, []
        for variables[depth] in items:
            truth = element(scene)
            if truth is not neutral:
                if truth is decisive:
                    return decisive
                doubts.append(truth)
        return name(doubt) if doubts and isinstance(doubt := settle(doubts, decisive), Unknown) else neutral

    return run
