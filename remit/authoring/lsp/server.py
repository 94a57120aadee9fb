"""The protocol: each handler takes a snapshot of the workspace, asks another module, and converts the answer."""

from __future__ import annotations

import asyncio
import logging
import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from importlib.metadata import version

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path, to_fs_path

from remit.authoring.lsp.completion import Completer
from remit.authoring.lsp.cursor import read_cursor
from remit.authoring.lsp.descriptions import Describer, Description
from remit.authoring.lsp.fixes import quick_fix
from remit.authoring.lsp.positions import Positions, TextEdit
from remit.authoring.lsp.rename import RenameRefused, check_renamable, rename
from remit.authoring.lsp.symbols import Branch, Resolver, Symbol, branch_at
from remit.authoring.lsp.workspace import Snapshot, Workspace, comes_with_remit, real_path
from remit_compiler.imports import is_catalogue
from remit_lang.collector import collector_paused
from remit_lang.diagnostics.model import Diagnostic, Span
from remit_lang.diagnostics.render import CompileError
from remit_lang.formatting.formatter import format_source
from remit_lang.source import clean, with_line_breaks_of

# A check waits this long for the next keystroke, and for the request that comes with one. If the last check was slow,
# it waits for a pause in the typing, since no request is answered meanwhile.
_DELAY_S, _SLOW_CHECK_S, _PAUSE_S = 0.003, 0.2, 0.4
_CATALOGUES = "**/*.{yaml,yml,json}"
_WATCHED = "**/*.{remit,yaml,yml,json}"
_SEVERITIES = {"error": lsp.DiagnosticSeverity.Error, "warning": lsp.DiagnosticSeverity.Warning}


def _file(uri: str) -> str:
    """A buffer that has no file yet goes by its URI."""
    return (to_fs_path(uri) or uri).replace(os.sep, "/")


class RemitServer(LanguageServer):
    def __init__(self) -> None:
        super().__init__("remit", version("remit"), lsp.TextDocumentSyncKind.Full)
        self.files = Workspace()
        self._published: dict[str, list[lsp.Diagnostic]] = {}
        self._changed: set[str] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._delay_s = _DELAY_S

    def sync(self, uri: str | None = None) -> None:
        """Takes over the editor's buffers, and checks them soon. `uri` then gets its diagnostics even if they stay."""
        self.files.buffers = {_file(each.uri): each.source for each in self.workspace.text_documents.values()}
        self._changed.update([uri] if uri else [])
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(self._delay_s, self._publish)

    @collector_paused()
    def _publish(self) -> None:
        started, view = time.perf_counter(), View(self)
        entries = dict.fromkeys(entry for file in self.files.buffers for entry in view.snapshot.rulesets_of(file))
        found: dict[str, list[lsp.Diagnostic]] = {uri: [] for uri in (*self._published, *self._changed)}
        # Rulesets that share a file share its mistakes.
        for each in dict.fromkeys(each for entry in entries for each in view.snapshot.diagnostics(entry)):
            found.setdefault(view.uri(each.file), []).append(view.diagnostic(each))
        self.files.checked = {entry: self.files.checked[entry] for entry in entries}
        for uri, diagnostics in found.items():
            if uri in self._changed or diagnostics != self._published.get(uri):
                self.text_document_publish_diagnostics(
                    lsp.PublishDiagnosticsParams(uri, diagnostics, view.version(uri))
                )
        self._published, self._changed = {uri: each for uri, each in found.items() if each}, set()
        self._delay_s = _DELAY_S if time.perf_counter() - started < _SLOW_CHECK_S else _PAUSE_S


class View:
    """A snapshot, with the conversions to and from the protocol's terms."""

    def __init__(self, server: RemitServer) -> None:
        self.snapshot = Snapshot(server.files)
        self._server = server
        self._uris = {real_path(_file(each.uri)): each.uri for each in server.workspace.text_documents.values()}
        self._positions: dict[str, Positions] = {}

    def uri(self, file: str) -> str:
        path = real_path(file)
        return self._uris.get(path) or from_fs_path(path if comes_with_remit(file) else file) or file

    def version(self, uri: str) -> int | None:
        return self._server.workspace.get_text_document(uri).version

    def positions(self, file: str) -> Positions:
        if file not in self._positions:
            self._positions[file] = Positions(self.snapshot.text(file) or "", self._server.workspace.position_codec)
        return self._positions[file]

    def range(self, span: Span) -> lsp.Range:
        return self.positions(span.file).range(span)

    def locations(self, spans: Iterable[Span]) -> list[lsp.Location]:
        return [lsp.Location(self.uri(span.file), self.range(span)) for span in dict.fromkeys(spans)]

    def diagnostic(self, found: Diagnostic) -> lsp.Diagnostic:
        message = f"{found.message}\nhelp: {found.fix}" if found.fix else found.message
        return lsp.Diagnostic(self.range(found.span), message, _SEVERITIES[found.severity], found.code, source="remit")

    def edits(self, edits: Iterable[TextEdit]) -> lsp.WorkspaceEdit:
        changes = defaultdict(list)
        for span, text in sorted(edits):
            changes[self.uri(span.file)].append(lsp.TextEdit(self.range(span), text))
        return lsp.WorkspaceEdit(changes=dict(changes))

    def cursor(self, uri: str, position: lsp.Position) -> tuple[Resolver, Span] | None:
        """In the first ruleset that the file is a part of. `None` in a catalogue."""
        file = _file(uri)
        if is_catalogue(file) or self.snapshot.text(file) is None:
            return None
        compilation, path = self.snapshot.compilation(self.snapshot.rulesets_of(file)[0]), real_path(file)
        file = next(each.file for each in compilation.sources.modules if real_path(each.file) == path)
        return Resolver(compilation), self.positions(file).cursor(file, position)

    def word(self, uri: str, position: lsp.Position) -> tuple[Resolver, Branch] | None:
        if (found := self.cursor(uri, position)) is None:
            return None
        resolver, at = found
        module = next(each for each in resolver.compilation.sources.modules if each.file == at.file)
        return (resolver, branch) if (branch := branch_at(module, at)) else None


def _initialized(server: RemitServer, params: lsp.InitializedParams) -> None:
    """Asks to hear of files that change on disk, and of unsaved catalogues, for which no other feature is offered."""
    workspace, capabilities = server.workspace, server.client_capabilities
    roots = [folder.uri for folder in workspace.folders.values()] or [workspace.root_uri]
    server.files.add(_file(uri) for uri in roots if uri)
    selector = [lsp.TextDocumentFilterPattern(pattern=_CATALOGUES, scheme="file")]
    documents, wanted = capabilities.text_document, dict[str, object]()
    if _is_dynamic(capabilities.workspace and capabilities.workspace.did_change_watched_files):
        watchers = [lsp.FileSystemWatcher(_WATCHED)]
        wanted[lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES] = lsp.DidChangeWatchedFilesRegistrationOptions(watchers)
    if _is_dynamic(documents and documents.synchronization):
        wanted[lsp.TEXT_DOCUMENT_DID_OPEN] = lsp.TextDocumentRegistrationOptions(selector)
        wanted[lsp.TEXT_DOCUMENT_DID_CLOSE] = lsp.TextDocumentRegistrationOptions(selector)
        whole = lsp.TextDocumentSyncKind.Full
        wanted[lsp.TEXT_DOCUMENT_DID_CHANGE] = lsp.TextDocumentChangeRegistrationOptions(whole, selector)
        if _is_dynamic(documents and documents.code_action):
            wanted[lsp.TEXT_DOCUMENT_CODE_ACTION] = lsp.CodeActionRegistrationOptions(selector)
    if wanted:
        registrations = [lsp.Registration(method, method, options) for method, options in wanted.items()]
        server.client_register_capability(lsp.RegistrationParams(registrations))


def _is_dynamic(capability: object) -> bool:
    return bool(getattr(capability, "dynamic_registration", False))


def _opened(server: RemitServer, params: lsp.DidOpenTextDocumentParams) -> None:
    server.files.add([_file(params.text_document.uri)])
    server.sync(params.text_document.uri)


def _changed(server: RemitServer, params: lsp.DidChangeTextDocumentParams) -> None:
    server.sync(params.text_document.uri)


def _saved_or_closed(server: RemitServer, params: object) -> None:
    server.sync()


def _changed_on_disk(server: RemitServer, params: lsp.DidChangeWatchedFilesParams) -> None:
    server.files.add(_file(change.uri) for change in params.changes)
    server.sync()


def _folders_changed(server: RemitServer, params: lsp.DidChangeWorkspaceFoldersParams) -> None:
    server.files.add(_file(folder.uri) for folder in params.event.added)
    server.sync()


def _markdown(description: Description) -> lsp.MarkupContent:
    return lsp.MarkupContent(lsp.MarkupKind.Markdown, description.markdown())


def _complete(server: RemitServer, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    view = View(server)
    if (found := view.cursor(params.text_document.uri, params.position)) is None:
        return []
    resolver, at = found
    cursor = read_cursor(view.snapshot.read(at.file), at)
    return [
        lsp.CompletionItem(
            label=each.label,
            kind=each.kind,
            documentation=each.description and _markdown(each.description),
            sort_text=f"{order:05}",
            filter_text=each.match,
            text_edit=lsp.TextEdit(view.range(each.edit.span), each.edit.text),
        )
        for order, each in enumerate(Completer(Describer(resolver), cursor).complete() if cursor else ())
    ]


def _hover(server: RemitServer, params: lsp.HoverParams) -> lsp.Hover | None:
    view = View(server)
    if (found := view.word(params.text_document.uri, params.position)) is None:
        return None
    resolver, branch = found
    description = Describer(resolver).at(branch)
    return lsp.Hover(_markdown(description), view.range(branch[-1].span)) if description else None


def _definition(server: RemitServer, params: lsp.DefinitionParams) -> list[lsp.Location]:
    view = View(server)
    found = view.word(params.text_document.uri, params.position)
    description = Describer(found[0]).at(found[1]) if found else None
    return view.locations(description.places if description else ())


def _renamable(view: View, params: lsp.PrepareRenameParams | lsp.RenameParams) -> tuple[Span, Symbol]:
    if (found := view.word(params.text_document.uri, params.position)) is None:
        raise RenameRefused("There is no name here, or this text does not parse.")
    resolver, branch = found
    return branch[-1].span, check_renamable(resolver, resolver.symbol(branch))


def _prepare_rename(server: RemitServer, params: lsp.PrepareRenameParams) -> lsp.Range:
    view = View(server)
    try:
        return view.range(_renamable(view, params)[0])
    except RenameRefused as refusal:
        raise JsonRpcException(str(refusal), lsp.LSPErrorCodes.RequestFailed) from None


def _rename(server: RemitServer, params: lsp.RenameParams) -> lsp.WorkspaceEdit:
    view = View(server)
    try:
        word, symbol = _renamable(view, params)
        return view.edits(rename(view.snapshot, word, symbol.name, params.new_name))
    except RenameRefused as refusal:
        raise JsonRpcException(str(refusal), lsp.LSPErrorCodes.RequestFailed) from None


def _format(server: RemitServer, params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit]:
    """Text with a syntax error is left as it is: the diagnostics already say why."""
    view, file = View(server), _file(params.text_document.uri)
    if not is_catalogue(file) and (text := view.snapshot.text(file)) is not None:
        with suppress(CompileError):
            if (formatted := format_source(text, file)) != clean(text):
                return [lsp.TextEdit(view.positions(file).whole(), with_line_breaks_of(text, formatted))]
    return []


def _code_actions(server: RemitServer, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    view, file, wanted = View(server), _file(params.text_document.uri), params.range
    actions: dict[TextEdit, lsp.CodeAction] = {}
    for entry in view.snapshot.rulesets_of(file):
        for found in view.snapshot.diagnostics(entry):
            shown = view.diagnostic(found)
            overlaps = wanted.start <= shown.range.end and shown.range.start <= wanted.end
            if not overlaps or real_path(found.file) != real_path(file):
                continue
            edit = quick_fix(found, view.snapshot.read(found.file), Resolver(view.snapshot.compilation(entry)))
            if edit and not comes_with_remit(edit.span.file):
                title, kind = f"Change to {edit.text}", lsp.CodeActionKind.QuickFix
                actions[edit] = lsp.CodeAction(title, kind, [shown], is_preferred=True, edit=view.edits([edit]))
    return list(actions.values())


def _is_fault(record: logging.LogRecord) -> bool:
    """pygls logs a traceback for each error that it answers with, even for a refused rename."""
    return not (record.exc_info and type(record.exc_info[1]) is JsonRpcException)


def serve() -> None:
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_fault)
    server = RemitServer()
    handlers: list[tuple[str, Callable[..., object], object]] = [
        (lsp.INITIALIZED, _initialized, None),
        (lsp.TEXT_DOCUMENT_DID_OPEN, _opened, None),
        (lsp.TEXT_DOCUMENT_DID_CHANGE, _changed, None),
        (lsp.TEXT_DOCUMENT_DID_SAVE, _saved_or_closed, None),
        (lsp.TEXT_DOCUMENT_DID_CLOSE, _saved_or_closed, None),
        (lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, _changed_on_disk, None),
        (lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, _folders_changed, None),
        (lsp.TEXT_DOCUMENT_COMPLETION, _complete, lsp.CompletionOptions(trigger_characters=[".", '"'])),
        (lsp.TEXT_DOCUMENT_HOVER, _hover, None),
        (lsp.TEXT_DOCUMENT_DEFINITION, _definition, None),
        (lsp.TEXT_DOCUMENT_PREPARE_RENAME, _prepare_rename, None),
        (lsp.TEXT_DOCUMENT_RENAME, _rename, None),
        (lsp.TEXT_DOCUMENT_FORMATTING, _format, None),
        (lsp.TEXT_DOCUMENT_CODE_ACTION, _code_actions, lsp.CodeActionOptions([lsp.CodeActionKind.QuickFix])),
    ]
    for method, handler, options in handlers:
        server.feature(method, options)(partial(handler, server))
    with open(os.dup(sys.stdout.fileno()), "wb") as output:  # pygls closes it.
        server.start_io(stdout=output)
