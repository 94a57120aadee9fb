import json

from tests.hosts.canary.chat import PICTURE_BASE64, OwnLoop, encoded
from tests.hosts.mcp.wires import Wires, text

PICTURE = {"type": "image", "mimeType": "image/png", "data": PICTURE_BASE64}


def content(*parts, **rest):
    return {"result": {"content": list(parts), **rest}}


def resource(**fields):
    return content({"type": "resource", "resource": {"uri": "notes://a", "mimeType": "text/plain", **fields}})


class ProxyChat(OwnLoop):
    """A client that gives its model the whole of each answer that comes through the proxy."""

    def start(self):
        super().start()
        self.results = {
            "text": lambda said: content(*text(said)),
            "parts and a picture": lambda said: content(*text("See"), PICTURE, *text(said)),
            "a value": lambda said: content(structuredContent={"note": said}),
            "a value and its copy": lambda said: content(
                *text(json.dumps({"note": said})), structuredContent={"note": said}
            ),
            "an error": lambda said: content(*text(said), isError=True),
            "a protocol error": lambda said: {"error": {"code": -32000, "message": said, "data": [said]}},
            "a resource": lambda said: resource(text=said),
            "a text file": lambda said: resource(blob=encoded(said)),
            "a link": lambda said: content({"type": "resource_link", "uri": "notes://a", "name": said}),
            "an unknown part": lambda said: content({"type": "hologram", "caption": said}),
        }

    def answer(self, key):
        with Wires(self.guard.gate) as wires:
            wires.call(1, "look", {"key": key})
            return wires.reply(**self.look(key))
