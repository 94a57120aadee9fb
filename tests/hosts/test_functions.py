import json
import sys
import textwrap

import pytest

import remit
from remit.authoring.init.from_functions import catalogue_of
from remit.errors import InputError
from remit.hosts.guard import Guard

IMPORTS = """
from __future__ import annotations
import dataclasses, datetime, decimal, enum, pathlib, socket
from typing import *
import pydantic

class Colour(enum.Enum):
    RED = "red"

@dataclasses.dataclass
class Line:
    sku: str
    count: int = 1
    parent: Line | None = None

class Address(pydantic.BaseModel):
    city: str
    zip: str | None = None

class Filter(TypedDict):
    name: str
    size: NotRequired[int]
"""


@pytest.fixture
def module(tmp_path):
    yield lambda source: (tmp_path / "my_tools.py").write_text(IMPORTS + textwrap.dedent(source))
    sys.modules.pop("my_tools", None)


@pytest.mark.parametrize(
    ("hint", "fits", "misfit"),
    [
        ("int", "5", "'5'"),
        ("bool", "True", "1"),
        ("decimal.Decimal", "decimal.Decimal('1.10')", "'1.10'"),
        ("str | None", "None", "1"),
        ("Literal['a', 'b']", "'a'", "'c'"),
        ("Colour", "Colour.RED", "'blue'"),
        ("list[str]", "['a']", "[1]"),
        ("tuple[int, str]", "(1, 'a')", "(1,)"),
        ("tuple[int, ...]", "(1, 2)", "(1, 'a')"),
        ("Mapping[str, float]", "{'a': 1.5}", "{'a': 'b'}"),
        ("pathlib.Path", "pathlib.Path('a')", "1"),
        ("datetime.datetime", "datetime.datetime(2027, 1, 2)", "1"),
        ("Annotated[int, 'How many.']", "1", "1.5"),
        ("NewType('Id', str)", "'a'", "1"),
        ("Line", "Line('a', parent=Line('b'))", "{'count': 1}"),
        ("Address", "Address(city='Oslo')", "{'city': 'Oslo', 'extra': 1}"),
        ("Filter", "{'name': 'a'}", "{'size': 1}"),
    ],
)
def test_the_catalogue_takes_just_what_the_function_does(module, hint, fits, misfit):
    module(f"def act(value: {hint}): return 'ran'\nFITS, MISFIT = {fits}, {misfit}")
    sources = {"policy.remit": 'import "t.json" grant act', "t.json": json.dumps(catalogue_of("my_tools:act"))}
    tools = sys.modules["my_tools"]
    act = Guard(remit.compile_sources(sources), "memory:").tool(tools.act)
    assert act(tools.FITS) == "ran"
    with pytest.raises(Exception, match=r"remit\.arguments"):
        act(tools.MISFIT)


def test_descriptions_and_defaults(module):
    module('''
        def refund(order: str, amount: float = 5):
            """Refund an
            order.

            More."""
    ''')
    properties = {"order": {"type": "string"}, "amount": {"type": "number", "default": 5}}
    arguments = {"type": "object", "properties": properties, "required": ["order"]}
    assert catalogue_of("my_tools:refund") == {
        "tools": {"refund": {"description": "Refund an order.", "arguments": arguments}}
    }


@pytest.mark.parametrize(
    ("spec", "names"),
    [
        ("my_tools:LIST", ["a", "b"]),
        ("my_tools:NAMED", ["x.a"]),
        ("my_tools:Shop", ["c"]),
        ("my_tools:shop", ["c"]),
        ("my_tools:", ["a", "b"]),
    ],
)
def test_what_can_hold_tools(module, spec, names):
    module("""
        def a(): ...
        def b(): ...
        def _private(): ...
        class Shop:
            def c(self): ...
        LIST, NAMED, shop = [a, b], {"x.a": a}, Shop()
    """)
    assert list(catalogue_of(spec)["tools"]) == names


def test_guarded_functions_keep_their_names_and_what_they_ignore(module, ruleset):
    module("""
        from remit.hosts.guard import Guard
        @Guard("policy.remit").tool("mail.send", ignore=["link"])
        def send(to: str, link: socket.socket): ...
        def helper(): ...
    """)
    [(name, tool)] = catalogue_of("my_tools:")["tools"].items()
    assert (name, list(tool["arguments"]["properties"])) == ("mail.send", ["to"])


def test_frameworks_tools(module):
    module('''
        import agents, langchain_core.tools, pydantic_ai
        def act(count: int) -> str:
            """Act."""
        TOOLS = [
            agents.function_tool(act, name_override="a"),
            langchain_core.tools.tool("b")(act),
            pydantic_ai.Tool(act, name="c"),
        ]
    ''')
    tools = catalogue_of("my_tools:TOOLS")["tools"]
    assert {name: tool["arguments"]["required"] for name, tool in tools.items()} == dict.fromkeys("abc", ["count"])  # noqa: RUF024


@pytest.mark.parametrize(
    ("source", "spec", "message"),
    [
        ("", "no_such_module:f", "No module named"),
        ("1 / 0", "my_tools:f", "ZeroDivisionError"),
        ("", "my_tools:f", "has no `f`"),
        ("f = []", "my_tools:f", "holds no functions"),
        ("f = [1]", "my_tools:f", "is not a function"),
        ("def f(x: Missing): ...", "my_tools:f", "'Missing' is not defined"),
        ("def f(x: socket.socket): ...", "my_tools:f", "no JSON form"),
    ],
)
def test_bad_input(module, source, spec, message):
    module(source)
    with pytest.raises(InputError, match=message):
        catalogue_of(spec)
