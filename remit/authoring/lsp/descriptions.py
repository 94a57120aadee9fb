"""What hover shows of a symbol, and where "go to definition" leads."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from remit.authoring.lsp.inference import Inference, Inferred
from remit.authoring.lsp.symbols import Branch, Resolver, Symbol, SymbolKind
from remit_compiler import types
from remit_compiler.checking.functions import signatures
from remit_compiler.definitions import library_file
from remit_compiler.problems import listed
from remit_compiler.types import Type
from remit_engine import compact, kinds, shorten
from remit_lang import syntax
from remit_lang.diagnostics.model import Span
from remit_lang.formatting.printer import show
from remit_lang.source import clean

_WIDTH = 200  # Of a value or a rule's head that is shown.
_MARKUP = re.compile(r"[\\`*\[\]<>#&~|]|\b_|_\b")
_BUILT_IN = {
    "args": "The call's arguments.",
    "tool": "The name of the tool that is called.",
    "result": "What the tool returned.",
    "source": "The tool that gave this text.",
    "failed": "Whether the tool gave an error.",
    "content": "The event's text, with each string on its own line.",
    "cost": "The event's `reported_cost_usd`, or 0.",
    "now": "The event's time.",
    "run_id": "The event's run.",
    "kind": "The kind of event.",
    "actor": "Whoever acts, as the host tells it.",
    "facts": "What else the host vouches for.",
    "data": "The catalogue's constants.",
}
_FORMS = {
    "has": [("has(field): truth value", "Whether the field is present and not `null`.")],
    "marked": [
        ("marked(NAME): truth value", "Whether anything is held under the mark."),
        ("marked(NAME, value): truth value", "With a value, whether the mark holds it."),
    ],
}


class Description(NamedTuple):
    signature: str  # Plain text, shown as code.
    doc: str = ""  # Markdown.
    places: Sequence[Span] = ()

    def markdown(self) -> str:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", self.signature))])
        return f"{fence}remit\n{self.signature}\n{fence}\n\n{self.doc}".rstrip()


def as_text(words: str) -> str:
    """A description comes from whoever wrote the tool, and must not become a link or an image."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(words.split()))


def type_name(type_: Type) -> str:
    if type_.enum and type_.kind != kinds.NUMBER:
        name = listed(map(compact, type_.enum), "or")
    elif type_.kind == kinds.LIST and types.element_of(type_).kind != kinds.ANY:
        name = f"list of {type_name(types.present(types.element_of(type_)))}"
    elif type_.kind == kinds.MAP and type_.fields:
        name = f"map with {listed(type_.fields)}"
    else:
        name = type_.kind
    return f"{name} (may be absent)" if type_.optional else name


def _typed(name: str, found: Iterable[Inferred]) -> str:
    names = list(dict.fromkeys(type_name(each.type) for each in found))
    return f"{name}: {listed(names, 'or', most=4)}" if names else name


def describe_field(name: str, found: Sequence[Inferred]) -> Description:
    declared = [each.declaration for each in found if each.declaration]
    docs = [*(each.doc for each in found), *(as_text(each.description) for each in declared)]
    return Description(_typed(name, found), next(filter(None, docs), ""), [each.part.span for each in declared])


class Describer:
    def __init__(self, resolver: Resolver) -> None:
        self.resolver, self.inference = resolver, Inference(resolver)
        self._compilation, self._definitions = resolver.compilation, resolver.compilation.definitions
        self._lines: dict[str, list[str]] = {}

    def at(self, branch: Branch) -> Description | None:
        """Of the word at the end of the branch, with the type that it has there."""
        if (symbol := self.resolver.symbol(branch)) is None:
            return None
        kind, name, word = symbol.kind, symbol.name, branch[-1]
        if kind is SymbolKind.FIELD:
            found = [field for owner in self.inference.owners(branch) if (field := owner.fields().get(name))]
            return describe_field(name, found) if found else None
        if kind is SymbolKind.FILE:
            file = self._compilation.sources.imported.get(word.span)
            return Description(file, "", [Span(file, 1, 1, 1, 1)]) if file else None
        if isinstance(word, syntax.Tools) and kind is SymbolKind.TOOL and "*" in name and not word.quoted:
            return self._tools(name, self.inference.tools(word))
        if isinstance(word, syntax.Name) and kind in (SymbolKind.BUILT_IN, SymbolKind.LOCAL):
            found = self.inference.of(branch, word)
            if symbol.declared_at:
                return Description(_typed(name, found), "", [symbol.declared_at])
            return describe_field(name, found)._replace(doc=_BUILT_IN[name])
        described = self.describe(symbol)
        if described and kind in (SymbolKind.VALUE, SymbolKind.MEMBER) and (found := self._value_at(branch)):
            return described._replace(signature=f"{described.signature}\n{_typed('# Type', found)}")
        return described

    def _value_at(self, branch: Branch) -> list[Inferred]:
        """For a function, what it gives."""
        expr = branch[-1]
        for parent in reversed(branch[:-1]):
            if isinstance(parent, syntax.Let) and expr is parent.name:
                return self.inference.of((parent, parent.value), parent.value)
            is_member = isinstance(parent, syntax.Field) and expr is parent.name
            if not (is_member or (isinstance(parent, syntax.FunctionCall) and expr is parent.function)):
                break
            expr = parent
        return self.inference.of(branch, expr) if isinstance(expr, syntax.Expr) else []

    def describe(self, symbol: Symbol) -> Description | None:
        """What needs no type environment. `None` if nothing defines the symbol."""
        definitions, tools, name = self._definitions, self._compilation.catalogue.tools, symbol.name
        match symbol.kind:
            case SymbolKind.VALUE:
                return self._statement(definitions.own.names.get(name))
            case SymbolKind.MEMBER:
                library, _, member = name.partition(".")
                return self._statement(definitions.open_library(library).names.get(member))
            case SymbolKind.LIBRARY if name in definitions.library:
                start = Span(library_file(name), 1, 1, 1, 1)
                opening = definitions.library[name].partition("\n\n")[0].split("\n")
                return Description(f"import std.{name}", self._comment(opening, start.file), [start])
            case SymbolKind.GROUP if name in definitions.groups:
                selected = self._tools(name, self._compilation.targets.members(name).names)
                return self._statement(definitions.groups[name], selected.doc)
            case SymbolKind.RULE:
                return self._statement(definitions.rules_by_name.get(name))
            case SymbolKind.ORIGIN:
                return Description(name, "The user's words.") if name == "input" else self._origin(name)
            case SymbolKind.MARK if name in definitions.marks:
                clauses = (clause for rule in definitions.rules for clause in rule.clauses)
                marks = [each for each in clauses if isinstance(each, syntax.Mark) and each.name.text == name]
                marks = [each for each in marks if not each.unmark]
                return Description("\n".join(map(_shown, marks[:5])), "", [each.name.span for each in marks])
            case SymbolKind.TOOL if name in tools:
                return self._tool(name)
            case SymbolKind.PERMISSION:
                return self._tools(name, [each for each, tool in tools.items() if name in tool.permissions])
            case SymbolKind.EFFECT:
                return self._tools(f"effect {name}", [each for each, tool in tools.items() if name in tool.effects])
            case SymbolKind.FUNCTION:
                forms = _FORMS.get(name) or signatures(name)
                return Description("\n".join(form for form, _ in forms), " ".join(dict.fromkeys(d for _, d in forms)))
            case SymbolKind.BUILT_IN:
                return Description(name, _BUILT_IN[name])
        return None

    def _origin(self, name: str) -> Description | None:
        first = self._statement(self._definitions.origins.get(name))
        more = [each.name.span for each in self._definitions.origin_additions if each.name.text == name]
        return first and first._replace(places=[*first.places, *more])

    def _tool(self, name: str) -> Description:
        tool = self._compilation.catalogue.tools[name]
        arguments = "".join(
            f"\n  {key}: {type_name(each)}," for key, each in (tool.arguments.type.fields or {}).items()
        )
        result = f": {type_name(tool.result.type)}" if tool.result else ""
        facts = f"Effects: {', '.join(tool.effects)}. Permissions: {as_text(', '.join(tool.permissions)) or 'none'}."
        signature = name + (f"({arguments}\n)" if arguments else "()") + result
        return Description(signature, f"{as_text(tool.description)}\n\n{facts}".lstrip(), [tool.span])

    def _tools(self, signature: str, names: list[str]) -> Description:
        places = [self._compilation.catalogue.tools[name].span for name in names]
        return Description(signature, f"Tools: {as_text(listed(names or ['none']))}.", places)

    def _statement(self, node: syntax.Statement | syntax.Remember | None, more: str = "") -> Description | None:
        """Its first line, and the comment above it."""
        if node is None:
            return None
        span, sources = node.span, self._compilation.sources
        if span.file not in self._lines:
            library = {library_file(name): text for name, text in self._definitions.library.items()}
            self._lines[span.file] = clean({**library, **sources.texts}[span.file]).split("\n")
        lines = self._lines[span.file]
        start = span.line - 1
        while start and lines[start - 1].lstrip().startswith("#"):
            start -= 1
        doc = f"{self._comment(lines[start : span.line - 1], span.file)}\n\n{more}".strip()
        head = lines[span.line - 1][span.column - 1 : span.end_column - 1 if span.end_line == span.line else None]
        head = shorten(head, _WIDTH) + " …" * (span.end_line > span.line)
        return Description(head, doc, [getattr(node, "name", node).span])

    def _comment(self, lines: list[str], file: str) -> str:
        text = " ".join(line.strip().lstrip("#").strip() for line in lines if line.lstrip().startswith("#"))
        return as_text(text) if file in self._compilation.sources.texts else text  # The library's are in Markdown.


def _shown(clause: syntax.Clause) -> str:
    return shorten(show(clause), _WIDTH)
