import pytest

from tests.editor.client import Editor

TOOLS = """\
actor:
  type: object
  properties: {id: {type: string}, role: {enum: [trainee, agent]}}
  required: [id, role]
data:
  domains: [shop.example]
  limits: {refund: 500}
tools:
  order.get:
    effect: read
    permissions: [orders.read]
    arguments: {type: object, properties: {order: {type: string}}, required: [order]}
    result: {type: object, properties: {id: {type: string}, total: {type: number}}, required: [id, total]}
  refund.create:
    description: Pay money back. ![x](https://elsewhere.example/x.png)
    effect: write
    arguments:
      type: object
      required: [amount, currency, lines, content-type]
      properties:
        amount: {type: number, description: In whole euros.}
        currency: {enum: [EUR, USD]}
        content-type: {type: string}
        address: {$ref: "#/$defs/address"}
        lines:
          type: array
          items: {type: object, required: [state], properties: {state: {enum: [new, worn]}}}
      $defs:
        address:
          type: object
          properties:
            city: {type: string, description: Where it goes.}
"""
MAIL = """\
{"tools": [
  {"name": "send", "description": "Send mail.",
   "inputSchema": {"type": "object", "required": ["to"], "properties": {
     "to": {"type": "array", "items": {"type": "string"}}}}}
]}
"""
HEAD = 'import "tools.yaml"\nimport "mail.json" as mail\n'


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Editor(tmp_path_factory.mktemp("empty")) as editor:
        yield editor


@pytest.fixture
def editor(server):
    yield server
    for path in list(server.texts):
        server.close(path)


@pytest.fixture
def policy(tmp_path):
    """The path of a ruleset that is not saved yet, beside two catalogues."""
    folder = tmp_path / "my rules"
    folder.mkdir()
    (folder / "tools.yaml").write_text(TOOLS)
    (folder / "mail.json").write_text(MAIL)
    return folder / "policy.remit"
