"""The shape of the source tree. The layers between its parts are in pyproject.toml, for `lint-imports`."""

import ast
from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import remit_engine

ROOT = Path(__file__).parent.parent
PACKAGES = [
    ROOT / name
    for name in (
        "remit",
        "engine/remit_engine",
        "compiler/remit_compiler",
        "compiler/remit_proofs",
        "policy_lang/remit_lang",
        "rulesets/remit_std",
    )
]
ONE_FILE_FOR_EACH_COMMAND = ROOT / "remit/cli/commands"
MOST_FILES = 12


@pytest.fixture(scope="module")
def modules():
    """The nodes of each module's syntax tree, by its name."""
    return {
        ".".join(file.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__"): list(
            ast.walk(ast.parse(file.read_bytes()))
        )
        for package in PACKAGES
        for file in package.rglob("*.py")
    }


def imports_in(nodes):
    """Each module that is imported, with a name that is taken from it. Imports in functions and for types count."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((each.name, None) for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((node.module, each.name) for each in node.names)


def test_no_folder_is_crowded():
    files = (file for package in PACKAGES for file in package.rglob("*") if file.is_file())
    counts = Counter(file.parent for file in files if "__pycache__" not in file.parts)
    assert [folder for folder, count in counts.items() if count > MOST_FILES] == [ONE_FILE_FOR_EACH_COMMAND]


def test_no_class_name_stands_three_times(modules):
    homes = defaultdict(list)
    for module, nodes in modules.items():
        for node in nodes:
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(module)
    assert {name: each for name, each in homes.items() if len(each) > 2} == {}


def test_there_is_no_import_circle(modules):
    graph = {
        module: {f"{source}.{name}" if f"{source}.{name}" in modules else source for source, name in imports_in(nodes)}
        for module, nodes in modules.items()
    }
    assert set(TopologicalSorter(graph).static_order()) >= set(modules)  # It raises an error that names a circle.


def test_hosts_import_only_what_the_engine_exports(modules):
    exported = {("remit_engine", name) for name in (None, *remit_engine.__all__)}
    assert [
        (module, source, name)
        for module, nodes in modules.items()
        for source, name in imports_in(nodes)
        if module.split(".")[0] == "remit" and source.startswith("remit_engine") and (source, name) not in exported
    ] == []
