"""Misspellings inside a step's event. The engine would deny it or pass the key over, and the test might still pass."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from difflib import get_close_matches

from remit.authoring.testing.files import TestStep
from remit_compiler import Compiled
from remit_compiler.documents import Located
from remit_compiler.types import ANY, Type
from remit_engine import TOOL_KEY, kinds
from remit_lang.diagnostics.model import Diagnostic

_OR_MEANT = "If the step is there to be refused for it, name the `remit.…` finding under `by`"


def misspellings_in(step: TestStep, compiled: Compiled) -> Iterator[Diagnostic]:
    """Each tool or key that is not declared, where one that is spelt much like it is."""
    if any(rule.startswith("remit.") for rule in step.lists.get("by", ())):
        return
    catalogue = compiled.catalogue
    shapes = {"actor": catalogue.actor, "facts": catalogue.facts}
    name = step.given.get(TOOL_KEY.get(step.kind, ""))
    if name is not None and type(name.value) is str:
        if (tool := catalogue.tools.get(name.value)) is not None:
            shapes |= {"arguments": tool.arguments, "result": tool.result}
        elif fix := _near(name.value, catalogue.tools):
            yield name.problem("E111", f"the catalogue has no tool `{name.value}`", fix)
    types = {key: shape.type for key, shape in shapes.items() if shape is not None}
    types["scores"] = Type(kinds.MAP, fields=dict.fromkeys(compiled.plan.scores, ANY))
    for key, type_ in types.items():
        if key in step.given:
            yield from _misspelt_keys(step.given[key], type_, key)


def _misspelt_keys(claim: Located, type_: Type, path: str) -> Iterator[Diagnostic]:
    if type(claim.value) is list and type_.element is not None:
        for item in claim.items():
            yield from _misspelt_keys(item, type_.element, f"{path}[*]")
    elif type(claim.value) is dict and type_.fields is not None:
        for key in claim.value:
            if key in type_.fields:
                yield from _misspelt_keys(claim / key, type_.fields[key], f"{path}.{key}")
            elif fix := _near(key, type_.fields.keys() - claim.value.keys()):
                yield (claim / key).problem("E110", f"`{path}` has no key `{key}`", fix)


def _near(word: str, known: Collection[str]) -> str | None:
    # Stricter than a hint would be, since `order.delete` beside `order.get` is a test and not a typo.
    swapped = [name for name in sorted(known) if sorted(name.lower()) == sorted(word.lower())]
    close = swapped or get_close_matches(word, known, n=1, cutoff=0.85)
    return f"did you mean `{close[0]}`? {_OR_MEANT}" if close else None
