"""The table of operators. Each is defined once, with its types and its line of documentation beside its meaning.

The checker reads the signatures, the evaluator calls the functions, and the proofs look up both. A definition is
only ever called with known values of the kinds that it declares; the items of a list may still be unknown, or of
any kind. It gives a value or an `Unknown`, is pure, and imports nothing when it is called.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

from remit_engine.functions import kinds
from remit_engine.unknown import Truth

F = TypeVar("F", bound=Callable[..., Any])


class Function(NamedTuple):
    """One signature of a function (`lower`), an attribute (`.host`) or an operator (`+`)."""

    takes: tuple[str, ...]
    gives: str
    run: Callable[..., Any]
    doc: str
    costly: bool  # Worth computing only once for an event.


class Test(NamedTuple):
    """One signature of an operator whose right side may be a list, meaning any of them.

    `read` turns each item of the right side into the form that `prepare` wants, or gives an `Unknown`, which for a
    literal is a compile error. `prepare` takes all the items that could be read, perhaps none, and gives the test of
    a left side. For a constant right side both run once, so that is the place to build an index.
    """

    left: str
    right: tuple[str, ...]
    read: Callable[[Any], Any]
    prepare: Callable[[Sequence[Any]], Callable[[Any], Truth]]
    doc: str


FUNCTIONS: dict[str, dict[tuple[str, ...], Function]] = {}
TESTS: dict[str, dict[str, Test]] = {}

_ALWAYS = ("basic", "equality", "time", "text.strings")
_ON_DEMAND = {
    "pattern": "text.patterns",
    "path": "paths.path",
    "file name": "paths.path",
    "url": "net.url",
    "host": "net.host",
    "email": "net.email",
    "shell": "shell",
    "effects": "shell.effects",
    "time zone": "zones",
    "sql": "sql",
    "sql name": "sql",
}
"""The modules that only some plans need, each under the operator that makes its kind of value.

A module's other operators take such a value, so they need no entry here.
"""

_NEEDS_EXTRA = {"sql": "sql.statements"}
"""What an operator needs in order to run, where that imports the library of the extra of the same name."""


def define(name: str, *takes: str, gives: str, doc: str, costly: bool = False) -> Callable[[F], F]:
    def register(run: F) -> F:
        FUNCTIONS.setdefault(name, {})[takes] = Function(takes, gives, run, doc, costly)
        return run

    return register


def define_test(
    name: str, left: str, *right: str, doc: str, read: Callable[[Any], Any] = lambda item: item
) -> Callable[[F], F]:
    def register(prepare: F) -> F:
        TESTS.setdefault(name, {})[left] = Test(left, right, read, prepare, doc)
        return prepare

    return register


def load_extras(names: Collection[str]) -> str | None:
    """Import the libraries that these operators run on. If one is not installed, says how to get it."""
    for name in _NEEDS_EXTRA.keys() & names:
        try:
            import_module(f"remit_engine.functions.{_NEEDS_EXTRA[name]}")
        except ImportError:
            return f"`{name}` needs a library that is not installed; run `pip install 'remit[{name}]'`"
    return None


def read_as(kind: str, text: str) -> Any:
    """A string as a URL, a path or another kind of value whose operators are loaded, or else an `Unknown`."""
    return FUNCTIONS[kinds.READERS[kind]][(kinds.STRING,)].run(text)


def load_operators(names: Collection[str] = _ON_DEMAND, built_in: Iterable[str] = ()) -> set[str]:
    """Define these operators, importing as few libraries as will do. Gives those that nothing defines."""
    missing = set(names).difference(built_in)
    for wanted in (names, _ON_DEMAND):
        for module in (*_ALWAYS, *(module for name, module in _ON_DEMAND.items() if name in wanted)):
            import_module(f"remit_engine.functions.{module}")
        if not (missing := missing.difference(FUNCTIONS, TESTS, _ON_DEMAND)):
            break
    return missing
