import json
import subprocess
import sys
from pathlib import Path

import pytest

import remit
import remit_std

ID = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
READ = {"name": "get", "inputSchema": ID, "annotations": {"readOnlyHint": True}}
WRITE = {"name": "put", "inputSchema": ID}
ODD_NAMES = ["when", "1e3", "a b", "发货", 'x"\ngrant y', "not_listed", "$a/b", "a*"]
LISTS = {
    "mixed.json": {"tools": [READ, WRITE]},
    "reads.json": [READ],
    "openai.txt": [{"type": "function", "function": {"name": "put", "parameters": ID}}],
    "open.json": [READ, WRITE, {"type": "memory_1", "name": "memory"}],
    "odd names.json": [{**WRITE, "name": name} for name in ODD_NAMES],
    "catalogue.yaml": {
        "actor": {"properties": {"role": {"enum": ["lead"]}}, "required": ["role"]},
        "tools": {
            "look": {"effect": "read", "permissions": ["shared"]},
            "mail": {"effect": ["read", "send"], "permissions": ["shared", "mail"]},
        },
    },
}


def assert_sound(command, folder, *options):
    for words in (["check", "--strict"], ["fmt", "--check"], ["test", *options]):
        result = command(*words, folder)
        assert result.exit_code == 0, result.output


def verdicts(folder, *tools):
    engine = remit.load(Path(folder, "policy.remit")).engine()
    calls = ({"run_id": "r", "kind": "tool_call", "tool": tool, "arguments": {"id": "1"}} for tool in tools)
    return [engine.decide(call).verdict for call in calls]


@pytest.mark.parametrize("name", LISTS)
def test_the_result_is_sound_and_wholly_covered(command, name):
    Path(name).write_text(json.dumps(LISTS[name]))
    assert command("init", name, "-o", "new/folder").exit_code == 0
    assert_sound(command, "new/folder", "--min-coverage", 0 if name == "catalogue.yaml" else 100)


def test_reads_go_ahead_the_rest_asks_and_there_is_a_budget(command):
    Path("tools.json").write_text(json.dumps(LISTS["open.json"]))
    assert command("init", "tools.json").stdout == "wrote catalogue.yaml\nwrote policy.remit\nwrote policy.test.yaml\n"
    assert verdicts(".", "put", "memory", "other", *["get"] * 101) == ["ask", "ask", "deny", *["allow"] * 100, "deny"]
    assert "# remit: ignore W008\ngrant memory\n" in Path("policy.remit").read_text()


def test_a_schema_that_no_made_up_call_fits(command):
    schema = {**ID, "properties": {"id": {"pattern": "^[0-9]$"}}}
    Path("tools.json").write_text(json.dumps([{**WRITE, "inputSchema": schema}]))
    assert command("init", "tools.json").exit_code == 0
    assert_sound(command, ".")


@pytest.mark.parametrize("taken", ["policy.remit", "policy.test.yaml", "tools.json"])
def test_it_never_overwrites(command, taken):
    Path("tools.json").write_text(json.dumps([READ]))
    Path("out").mkdir()
    Path("out", taken).write_text("mine")
    result = command("init", "tools.json", "-o", "out")
    assert (result.exit_code, "already exists" in result.stderr) == (2, True)
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == {taken: "mine"}


@pytest.mark.parametrize(
    ("content", "words"),
    [(b'[\n{"description": "x"}]', "tools.json:2:"), (b"[]", "lists no tools"), (b"\xff", "not UTF-8")],
)
def test_a_bad_list_writes_nothing(command, content, words):
    Path("tools.json").write_bytes(content)
    result = command("init", "tools.json", "-o", "out")
    assert (result.exit_code, words in result.stderr, Path("out").exists()) == (2, True, False)


@pytest.mark.parametrize("words", [[], ["--"], ["a.json", "--from", "support"], ["a.json", "--", "server"]])
def test_it_takes_one_source(command, words):
    result = command("init", *words)
    assert (result.exit_code, "Give one of" in result.stderr) == (2, True)


def test_a_shipped_ruleset_is_copied(command):
    Path("README.md").write_text("The project's own.")
    assert command("init", "--from", "support").exit_code == 0
    assert remit.load("policy.remit").digest == remit.load(remit_std.rulesets()["support"] / "policy.remit").digest
    assert command("test").exit_code == 0
    assert "did you mean `support`?" in command("init", "--from", "suport").stderr


def test_from_functions(command):
    Path("shop_for_init.py").write_text('def put(id: str, note: str = "1e3") -> None:\n    """Store it."""\n')
    assert command("init", "shop_for_init:put").exit_code == 0
    assert verdicts(".", "put") == ["ask"]
    assert_sound(command, ".")


SERVER = """\
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = json.loads(sys.argv[2]) if request["method"] == "tools/list" else {}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def test_from_a_server(command):
    listing = {"tools": [{**READ, "description": "发货 \ud83d"}, WRITE]}
    Path("server.py").write_text(SERVER)
    result = command("init", "-o", "out", "--", sys.executable, "server.py", "-o", json.dumps(listing))
    assert result.exit_code == 0, result.output
    assert json.loads(Path("out/tools.json").read_bytes()) == listing
    assert verdicts("out", "get", "put") == ["allow", "ask"]


def test_from_a_tool_list_to_a_previewed_change(command):
    Path("tools.json").write_text(json.dumps(LISTS["mixed.json"]))
    command("init", "tools.json")
    for words in ("init -q", "add .", "-c user.name=a -c user.email=a@example.com commit -qm first"):
        subprocess.run(["git", *words.split()], check=True)
    ruleset = Path("policy.remit")
    ruleset.write_text(ruleset.read_text().replace("args.id from ids", 'args.id from ids or args.id != ""'))
    assert "expected ask, got allow" in command("test").stdout
    Path("events.jsonl").write_text('{"run_id": "r", "kind": "tool_call", "tool": "put", "arguments": {"id": "1"}}')
    result = command("preview", "HEAD:policy.remit", "policy.remit", "events.jsonl", "--format", "json")
    assert [(change["old"], change["new"]) for change in json.loads(result.stdout)["changes"]] == [("ask", "allow")]
