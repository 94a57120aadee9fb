"""The files of a new project, from one or more tool lists."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import remit
from remit.authoring.guessing.tools import ToolGuess, guess_tools
from remit.authoring.init.first_tests import first_tests
from remit.authoring.init.folders import Files
from remit.authoring.init.guesses import write_guesses
from remit.authoring.init.rules import BUDGET_CALLS, DATA, PROXY_BUDGET_CALLS, write_ruleset
from remit.errors import InputError
from remit_compiler.catalogue import Catalogue, CatalogueSource, build_catalogue
from remit_compiler.lints.configuration import is_closed
from remit_lang.diagnostics.model import Diagnostic
from remit_lang.formatting.formatter import format_source
from remit_lang.parsing.literals import write_string

RULESET = "policy.remit"


class ToolList(NamedTuple):
    file: str  # The name under which it is saved.
    text: str
    given_as: str  # How a message names it.
    prefix: str | None = None


class Project(NamedTuple):
    files: Files
    catalogue: Catalogue
    tools: Sequence[ToolGuess]


def first_project(lists: Sequence[ToolList], *, for_proxy: bool = False) -> Project:
    problems: list[Diagnostic] = []
    catalogue = build_catalogue([CatalogueSource(each.given_as, each.text, each.prefix) for each in lists], problems)
    if problems:
        raise remit.CompileError(problems, {each.given_as: each.text for each in lists})
    if not catalogue.tools:
        raise InputError(f"{lists[0].given_as}: it lists no tools, so there is nothing to write rules for")
    tools = list(guess_tools(catalogue.tools).values())
    open_tools = {
        t.name for t in tools if not t.reads and not is_closed(catalogue.tools[t.name].arguments.schema.schema)
    }

    calls = PROXY_BUDGET_CALLS if for_proxy else BUDGET_CALLS
    files = {each.file: each.text for each in lists}
    imports = [f"import {write_string(each.file)}{f' as {each.prefix}' if each.prefix else ''}" for each in lists]
    rules = write_ruleset(imports, catalogue, tools, open_tools, calls)
    used = {name: purpose for name, purpose in DATA.items() if f"data.{name}" in rules and name not in catalogue.data}
    if guesses := write_guesses(tools, used):
        name = "_" * ("catalogue.yaml" in files) + "catalogue.yaml"
        files[name] = guesses
        rules = write_ruleset([*imports, f"import {write_string(name)}"], catalogue, tools, open_tools, calls)
    files[RULESET] = format_source(rules, RULESET)
    files["policy.test.yaml"] = first_tests(remit.compile_sources(files), tools, calls)
    return Project(files, catalogue, tools)
