"""Turns a diagnostic's "did you mean" into an edit."""

from __future__ import annotations

import posixpath
import re

from remit.authoring.lsp.positions import TextEdit, text_in
from remit.authoring.lsp.symbols import Branch, Resolver, SymbolKind, branch_at
from remit.authoring.source_text import field_of, tool_name
from remit_compiler.imports import SHIPPED
from remit_lang import syntax
from remit_lang.diagnostics.model import Diagnostic, Span, suggestion_in
from remit_lang.parsing.literals import write_string
from remit_lang.source import clean
from remit_lang.walking import descendants

_ABOUT_A_STRING = ("E304", "E330", "E331")  # Their span may be a let that holds the string.


def quick_fix(diagnostic: Diagnostic, text: str, resolver: Resolver) -> TextEdit | None:
    """`text` is that of the diagnostic's file."""
    if (meant := suggestion_in(diagnostic.fix)) is None:
        return None
    span, lines = diagnostic.span, clean(text).split("\n")
    module = next((each for each in resolver.compilation.sources.modules if each.file == span.file), None)
    if module is None:
        return _in_catalogue(span, text_in(lines, span), meant)
    if diagnostic.code == "E001":
        return TextEdit(span, meant)
    if not (branch := branch_at(module, span)):
        return None
    if diagnostic.code in _ABOUT_A_STRING:
        if (string := _string_named(diagnostic, branch, resolver)) is None:
            return None
        return TextEdit(string.span, meant if diagnostic.code == "E304" else write_string(meant))
    match word := branch[-1]:
        case syntax.String(value=path) if isinstance(branch[0], syntax.Import):
            return TextEdit(span, write_string(_mend_shipped(path, meant)))
        case syntax.String() if word.span == span:
            return TextEdit(span, write_string(meant))
        case syntax.Tools() if word.span == span:
            is_listed = meant in resolver.compilation.catalogue.tools or isinstance(branch[0], syntax.Grant)
            return TextEdit(span, tool_name(meant) if is_listed else meant)
        case syntax.Name() if word.span == span:
            symbol, step = resolver.symbol(branch), field_of("", meant)
            if symbol and symbol.kind is SymbolKind.FIELD and step.startswith("["):
                with_dot = span._replace(column=span.column - 1)
                return TextEdit(with_dot, step) if text_in(lines, with_dot).startswith(".") else None
            return TextEdit(span, meant)
    return None


def _in_catalogue(span: Span, written: str, meant: str) -> TextEdit | None:
    if written[:1] in "\"'" or not re.fullmatch(r"[$\w][\w.-]*", meant) or meant == "null":
        return TextEdit(span, write_string(meant))
    return TextEdit(span, meant) if re.fullmatch(r"[^\[{&*]*", written) else None


def _string_named(diagnostic: Diagnostic, branch: Branch, resolver: Resolver) -> syntax.String | None:
    """The literal that the message quotes: at the diagnostic's place, or in a let that is used there."""
    waiting, seen = [node for node in branch if node.span == diagnostic.span][:1], set()
    while waiting:
        for node in descendants(waiting.pop()):
            if isinstance(node, syntax.String):
                quoted = (f"`{node.value}`", write_string(node.value))
                if node.span == diagnostic.span or any(each in diagnostic.message for each in quoted):
                    return node
            elif isinstance(node, syntax.Name) and node.text not in seen:
                seen.add(node.text)
                if isinstance(let := resolver.compilation.definitions.own.names.get(node.text), syntax.Let):
                    waiting.append(let.value)
    return None


def _mend_shipped(path: str, meant: str) -> str:
    """The suggestion is a shipped ruleset, or one of its files."""
    if posixpath.splitext(meant)[1]:
        return posixpath.join(posixpath.dirname(path), meant)
    return SHIPPED + meant + (f"/{posixpath.basename(path)}" if posixpath.splitext(path)[1] else "")
