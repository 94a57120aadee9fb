"""A small editor: pygls's own client, over the standard input and output of a real `remit lsp`."""

import asyncio
import re
import sys
from pathlib import Path

from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient
from pygls.uris import to_fs_path

CURSOR = "‸"
_TIMEOUT_S = 60


class Editor:
    """It counts positions by itself, so that a mistake in the server's conversion shows."""

    def __init__(self, root, encoding="utf-16"):
        self.texts = {}  # Of the open files, by path.
        self.published = {}
        self.faults = []
        self._versions = {}
        self._codec, self._unit = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2)}[encoding]
        self._loop = asyncio.new_event_loop()
        self._heard = asyncio.Event()
        self.client = client = LanguageClient("tests", "1")

        @client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def on_diagnostics(params):
            path = to_fs_path(params.uri)
            self.published[Path(path) if path else params.uri] = params
            self._heard.set()

        @client.feature(lsp.WINDOW_SHOW_MESSAGE)
        def on_message(params):
            self.faults.append(params.message)

        self._run(client.start_io(sys.executable, "-m", "remit", "lsp"))
        general = lsp.GeneralClientCapabilities(position_encodings=[encoding])
        self.request(
            "initialize", lsp.InitializeParams(lsp.ClientCapabilities(general=general), root_uri=root.as_uri())
        )
        self.notify("initialized", lsp.InitializedParams())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.request("shutdown", None)
        self.notify("exit", None)
        self._run(self.client.stop())
        complaints = self._run(self.client._server.stderr.read()).decode()
        self._loop.close()
        assert self.client._server.returncode == 0
        assert not self.faults and not complaints, (self.faults, complaints)

    def _run(self, awaitable):
        return self._loop.run_until_complete(asyncio.wait_for(awaitable, _TIMEOUT_S))

    def request(self, method, params):
        async def ask():
            return await self.client.protocol.send_request_async(method, params)

        return self._run(ask())

    def notify(self, method, params):
        async def send():
            self.client.protocol.notify(method, params)

        self._run(send())

    def type(self, path, text):
        """Opens a file or changes its buffer, without saving. Gives the place of the cursor, if the text shows one."""
        self._versions[path] = version = self._versions.get(path, 0) + 1
        before, _, after = text.partition(CURSOR)
        if path in self.texts:
            document = lsp.VersionedTextDocumentIdentifier(version, path.as_uri())
            change = lsp.TextDocumentContentChangeWholeDocument(before + after)
            self.notify("textDocument/didChange", lsp.DidChangeTextDocumentParams(document, [change]))
        else:
            item = lsp.TextDocumentItem(path.as_uri(), path.suffix[1:], version, before + after)
            self.notify("textDocument/didOpen", lsp.DidOpenTextDocumentParams(item))
        self.texts[path] = before + after
        lines = re.split("\r\n|\n", before)
        position = lsp.Position(len(lines) - 1, len(lines[-1].encode(self._codec)) // self._unit)
        return {"text_document": lsp.TextDocumentIdentifier(path.as_uri()), "position": position}

    def close(self, path):
        del self.texts[path]
        self.notify("textDocument/didClose", lsp.DidCloseTextDocumentParams(lsp.TextDocumentIdentifier(path.as_uri())))

    def until(self, condition):
        while not condition():
            self._heard.clear()
            self._run(self._heard.wait())

    def next_diagnostics(self, path):
        """Of an open file as it now is."""
        self.until(lambda: path in self.published and self.published[path].version == self._versions[path])
        return list(self.published[path].diagnostics)

    def diagnostics(self, path):
        """The same, once those of the other files have come too: a request is answered only after the check."""
        self.next_diagnostics(path)
        self.fixes(path.with_name("none.json"), _NOWHERE)
        return self.next_diagnostics(path)

    def completions(self, path, text):
        items = self.request("textDocument/completion", lsp.CompletionParams(**self.type(path, text)))
        return {item.label: item for item in items}

    def hover(self, path, text):
        found = self.request("textDocument/hover", lsp.HoverParams(**self.type(path, text)))
        return found and found.contents.value

    def definitions(self, path, text):
        """The name of each file, and the text that is selected in it."""
        found = self.request("textDocument/definition", lsp.DefinitionParams(**self.type(path, text)))
        places = [(Path(to_fs_path(each.uri)), each.range) for each in found]
        return [(file.name, range_.start.line + 1, self.selected(file, range_)) for file, range_ in places]

    def rename(self, path, text, name):
        """The new text of each file that changes, by its name."""
        return self.applied(
            self.request("textDocument/rename", lsp.RenameParams(**self.type(path, text), new_name=name))
        )

    def formatted(self, path, text):
        params = lsp.DocumentFormattingParams(self.type(path, text)["text_document"], lsp.FormattingOptions(2, True))
        return self.edited(path, self.request("textDocument/formatting", params))

    def fixes(self, path, range_):
        return self.request("textDocument/codeAction", self._actions_in(path, range_))

    def _actions_in(self, path, range_):
        return lsp.CodeActionParams(lsp.TextDocumentIdentifier(path.as_uri()), range_, lsp.CodeActionContext([]))

    def applied(self, edit):
        paths = {Path(to_fs_path(uri)): edits for uri, edits in edit.changes.items()}
        return {path.name: self.edited(path, edits) for path, edits in paths.items()}

    def edited(self, path, edits):
        text = self._text(path)
        for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
            start, end = (self._offset(text, each) for each in (edit.range.start, edit.range.end))
            text = text[:start] + edit.new_text + text[end:]
        return text

    def selected(self, path, range_):
        text = self._text(path)
        return text[self._offset(text, range_.start) : self._offset(text, range_.end)]

    def _text(self, path):
        return self.texts[path] if path in self.texts else path.read_bytes().decode("utf-8-sig")

    def _offset(self, text, position):
        lines = text.split("\n")
        before = lines[position.line].encode(self._codec)[: position.character * self._unit].decode(self._codec)
        return sum(len(line) + 1 for line in lines[: position.line]) + len(before)


_NOWHERE = lsp.Range(lsp.Position(0, 0), lsp.Position(0, 0))
