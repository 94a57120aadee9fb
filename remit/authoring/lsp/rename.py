"""Renames a symbol in every ruleset that shares it. The result is resolved again before it is offered."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from remit.authoring.lsp.descriptions import Describer
from remit.authoring.lsp.positions import TextEdit, edited, text_in
from remit.authoring.lsp.symbols import Resolver, Symbol, SymbolKind
from remit.authoring.lsp.workspace import Snapshot, comes_with_remit, real_path
from remit.authoring.testing.files import TEST_ENDINGS, read_test_file, tested_files
from remit_lang import syntax
from remit_lang.diagnostics.model import Diagnostic, Span
from remit_lang.diagnostics.render import CompileError
from remit_lang.parsing.parser import parse
from remit_lang.source import clean

_OWN = (SymbolKind.VALUE, SymbolKind.LOCAL, SymbolKind.GROUP, SymbolKind.MARK, SymbolKind.ORIGIN, SymbolKind.RULE)
_IN_CATALOGUE = (SymbolKind.TOOL, SymbolKind.FIELD, SymbolKind.PERMISSION)


class RenameRefused(Exception):
    """The message says why."""


def check_renamable(resolver: Resolver, symbol: Symbol | None) -> Symbol:
    if symbol is None:
        raise RenameRefused("There is no name here.")
    name, sources = symbol.name, resolver.compilation.sources
    if symbol.kind in _IN_CATALOGUE:
        raise RenameRefused(f"`{name}` is a {symbol.kind} of the agent's own, so the ruleset cannot rename it.")
    if symbol.kind not in _OWN or (symbol.kind, name) == (SymbolKind.ORIGIN, "input"):
        raise RenameRefused(f"`{name}` is not a name that this ruleset gives.")
    if symbol.kind is SymbolKind.VALUE and name in resolver.compilation.definitions.scores:
        raise RenameRefused(f"The host sends the score `{name}` by that name.")
    for module in sources.modules:
        if sources.parse(sources.texts[module.file], module.file)[1]:
            raise RenameRefused(f"Mend the syntax errors in {module.file} first: they may hide a use of `{name}`.")
    if not sources.complete:
        raise RenameRefused(f"Mend the imports first: a file that cannot be read may use `{name}`.")
    if symbol.kind is not SymbolKind.LOCAL and Describer(resolver).describe(symbol) is None:
        raise RenameRefused(f"`{name}` is not a name that this ruleset gives.")
    if any(comes_with_remit(branch[0].span.file) for branch in resolver.occurrences(symbol)):
        raise RenameRefused(f"A file that comes with Remit uses `{name}`.")
    if resolver.is_ambiguous(name):
        raise RenameRefused(f"`{name}` has several meanings, and is passed to a `let` that may use more than one.")
    return symbol


def rename(snapshot: Snapshot, word: Span, name: str, new: str) -> list[TextEdit]:
    """`word` is one place where the symbol is written, as `name`."""
    module, errors = parse(f"let {new} = 1", "")
    if errors or [getattr(each, "name", None) for each in module.statements] != [syntax.Name(word, new)]:
        raise RenameRefused(f"`{new}` is not a name. A name has letters, digits and `_`, and starts with no digit.")
    resolvers: dict[str, Resolver] = {}
    places, is_rule = {_on_disk(word): word}, False
    waiting = [word.file]
    while waiting:  # A file that is edited may be a part of other rulesets, whose other files then follow.
        for entry in snapshot.rulesets_of(waiting.pop()):
            if entry not in resolvers:
                resolvers[entry] = Resolver(snapshot.compilation(entry))
            resolver, files = resolvers[entry], {span.file for span in places.values()}
            known = (branch for branch in resolver.words(name) if _on_disk(branch[-1].span) in places)
            for symbol in {resolver.symbol(branch) for branch in known}:
                symbol = check_renamable(resolver, symbol)
                is_rule |= symbol.kind is SymbolKind.RULE
                for branch in resolver.occurrences(symbol):
                    places.setdefault(_on_disk(branch[-1].span), branch[-1].span)
            waiting += {span.file for span in places.values()} - files
    edits = [TextEdit(span, new) for span in places.values()]
    _verify(snapshot, resolvers, edits, name, new)
    return [*edits, *_in_tests(snapshot, list(resolvers), name, new)] if is_rule else edits


def _on_disk(span: Span) -> Span:
    return span._replace(file=real_path(span.file))


def _verify(snapshot: Snapshot, resolvers: dict[str, Resolver], edits: list[TextEdit], name: str, new: str) -> None:
    by_file = defaultdict(list)
    for edit in edits:
        by_file[real_path(edit.span.file)].append(edit)
    trial = Snapshot(snapshot.workspace, {file: edited(snapshot.read(file), own) for file, own in by_file.items()})
    for entry, resolver in resolvers.items():
        after = Resolver(trial.compilation(entry))
        if not _correspond(_symbols(resolver, name, new), _symbols(after, name, new)):
            raise RenameRefused(f"`{new}` already means something else here.")
        found = after.compilation.problems
        if added := _codes(found) - _codes(resolver.compilation.problems):
            cause = next(each.message for each in found if each.code in added)
            raise RenameRefused(f"With the name `{new}`, the ruleset would not compile: {cause}.")


def _codes(diagnostics: Iterable[Diagnostic]) -> Counter[str]:
    return Counter(each.code for each in diagnostics)


def _symbols(resolver: Resolver, *names: str) -> list[Symbol | None]:
    """What each word that is spelt in one of these ways stands for, in the order of the text."""
    words = (branch for name in set(names) for branch in resolver.words(name))
    return [resolver.symbol(branch) for branch in sorted(words, key=lambda branch: branch[-1].span)]


def _correspond(before: list[Symbol | None], after: list[Symbol | None]) -> bool:
    """Whether two words stand for one symbol afterwards exactly if they did before: none is captured or merged."""
    if [each and each.kind for each in before] != [each and each.kind for each in after]:
        return False
    return len(set(zip(before, after, strict=True))) == len(set(before)) == len(set(after))


def _in_tests(snapshot: Snapshot, entries: list[str], name: str, new: str) -> Iterator[TextEdit]:
    """A test names the rules that it expects under `by`."""
    renamed = set(map(real_path, entries))
    files = {real_path(file): file for entry in entries for file in snapshot.files_near(entry, TEST_ENDINGS)}
    for file in files.values():
        if name not in (text := snapshot.text(file) or ""):
            continue
        try:
            tests = read_test_file(text, file)
        except CompileError:
            raise RenameRefused(f"Mend {file} first: it may name the rule `{name}`.") from None
        ruleset, baseline = tested_files(file, tests)
        paths = {name: ruleset, f"baseline.{name}": baseline}
        expected = [by for by, path in paths.items() if path and renamed & {*map(real_path, _entries(snapshot, path))}]
        lists = (step.place / "by" for test in tests.tests for step in test.steps if "by" in step.lists)
        items = (item for by in lists for item in (by.items() if type(by.value) is list else [by]))
        lines = clean(text).split("\n")
        for span in {item.document.span(*item.path, of_value=True) for item in items if item.value in expected}:
            replaced, count = re.subn(rf"\b{name}(?=['\"]?$)", new, text_in(lines, span))
            if not count or replaced.startswith("*"):
                raise RenameRefused(f"{file}:{span.line} names the rule in a form that cannot be rewritten.")
            yield TextEdit(span, replaced)


def _entries(snapshot: Snapshot, ruleset: str) -> list[str]:
    """A test may load a file that another ruleset imports."""
    return snapshot.rulesets_of(ruleset.replace("\\", "/"))
