"""Both sides of the limits in docs/limits.md that no test of their own area holds."""

import json
import subprocess
import sys

import pytest

import remit
from remit import policy
from remit.authoring.init import from_mcp as listing
from remit.hosts.mcp import wire
from remit_engine.functions.text import patterns
from tests.dispatcher.test_dispatcher import Host
from tests.server.harness import plan_text, threaded_site

TOOLS = "tools: {t: {arguments: {type: object}}}"


def compiled(rules="", tools=TOOLS, **files):
    return remit.compile_sources({"policy.remit": f'import "t.yaml" grant t {rules}', "t.yaml": tools, **files})


def call(value):
    return {"run_id": "r1", "kind": "tool_call", "tool": "t", "arguments": {"x": value}}


def nested(depth):
    return [nested(depth - 1)] if depth else 0


# What to send so that the arguments, `{"x": …}`, have this size.
OF_SIZE = {
    "depth": lambda size: nested(size - 1),
    "values": lambda size: [0] * (size - 2),
    "bytes": lambda size: "é" + "a" * (size - len('{"x":"é"}'.encode())),
    "integer": lambda size: -size,
}


@pytest.mark.parametrize(
    ("bound", "most", "is_default"),
    [
        ("depth", 64, True),
        ("values", 200_000, True),
        ("bytes", 16 << 20, True),
        ("integer", 2**64 - 1, True),
        *((bound, 20, False) for bound in OF_SIZE),
    ],
)
def test_bounds_of_an_event(bound, most, is_default):
    engine = compiled(tools=TOOLS if is_default else f"{TOOLS}\nbounds: {{{bound}: {most}}}").engine()
    assert engine.decide(call(OF_SIZE[bound](most)))
    assert [each.rule for each in engine.decide(call(OF_SIZE[bound](most + 1))).findings] == ["remit.event"]


def test_steps_back_in_a_schemas_pattern():
    """The first branch fails only after trying every way to split the `a`s, and the second always fits."""
    schema = {"properties": {"x": {"type": "string", "pattern": "^(?:(?:a+(?!c))+b|.*)$"}}}
    engine = compiled(tools=json.dumps({"tools": {"t": {"arguments": schema}}})).engine()
    assert engine.decide(call("a" * 10))
    assert [each.rule for each in engine.decide(call("a" * 20)).findings] == ["remit.arguments"]


def thrice(size):
    return ["a" * (size // 3), "a" * (size % 3)]


EXPRESSIONS = {  # A condition that is true whenever it is known; what to send for a size; the largest size.
    "loop steps": (
        "all(all(true for b in args.x[0]) for a in args.x[0]) and all(true for c in args.x[1])",
        lambda size: [[0] * 999, [0] * (size - 999 * 1_000)],
        1_000_000,
    ),
    "digits": (
        " * ".join(["number(args.x[0])"] * 5) + " * number(args.x[1]) > 0",
        lambda size: ["9" * 350, "9" * (size - 5 * 350)],
        2_000,
    ),
    "digits before the point": ("number(args.x) > 0", lambda size: "1" * size, 400),
    "digits after the point": ("number(args.x) > 0", lambda size: "0." + "1" * size, 400),
    "joining": ("len(args.x[0] + args.x[0] + args.x[0] + args.x[1]) > 0", thrice, 2**25),
    "replacing": ('len(replace("---" + args.x[1], /-/, args.x[0])) > 0', thrice, 2**25),
    "matches replaced": ('replace(args.x, /a/, "") == ""', lambda size: "a" * size, 1_000),
    "a fraction of a second": ('time(args.x) > "2027-01-01"', lambda size: "2027-01-02T10:00:00." + "1" * size, 30),
}


@pytest.mark.parametrize("name", EXPRESSIONS)
def test_past_its_limit_an_expression_is_unknown(name, monkeypatch):
    monkeypatch.setattr(patterns, "MAX_REPLACED", 1_000)  # A million matches take seconds.
    condition, of_size, most = EXPRESSIONS[name]
    engine = compiled(f"rule r on t {{ deny unless {condition} }}").engine()
    assert engine.decide(call(of_size(most))).findings == []
    [finding] = engine.decide(call(of_size(most + 1))).findings
    assert finding.rule == "r" and finding.unknown


@pytest.mark.parametrize(("length", "verdict"), [(256, "allow"), (257, "deny")])
def test_a_remembered_string(length, verdict):
    engine = compiled('rule r on t { remember said[1] = args.x deny unless len(said[1] ?? "") >= 0 }').engine()
    assert engine.decide(call("é" * length))
    assert engine.decide(call("")).verdict == verdict


def many_files(count):
    names = [f"{number}.remit" for number in range(count - 2)]
    return compiled(" ".join(f'import "{name}"' for name in names), **dict.fromkeys(names, ""))


def deep_imports(depth):
    files = {f"{number}.remit": f'import "{number + 1}.remit"' for number in range(1, depth)}
    return compiled('import "1.remit"', **files, **{f"{depth}.remit": ""})


def deep_groups(depth):
    return compiled(" ".join(f"group g{number} = g{number + 1}" for number in range(1, depth)) + f" group g{depth} = t")


def deep_lets(depth):
    """`failed` is a level, and so are the name of the let and each `not`."""
    return compiled(f"let inner = {'not ' * 50}failed rule r on context {{ deny when {'not ' * (depth - 52)}inner }}")


def many_parts(count):
    """The `or` is a part, and so is each `failed`."""
    return compiled(f"rule r on context {{ deny when {' or '.join(['failed'] * (count - 1))} }}")


def long_yaml_number(length):
    return compiled(tools=f"{TOOLS}\ndata: {{n: 0.{'0' * (length - 2)}}}")


def large_pattern(repeats):
    return compiled(rf"rule r on t {{ deny when content matches /\pL{{{repeats}}}/ }}")


@pytest.mark.parametrize(
    ("make", "within", "past", "code"),
    [
        (many_files, 1_000, 1_001, "E201"),
        (deep_imports, 64, 65, "E201"),
        (deep_groups, 64, 65, "E211"),
        (deep_lets, 100, 101, "E212"),
        (many_parts, 50_000, 50_001, "E212"),
        (long_yaml_number, 1_000, 1_001, "E101"),
        (large_pattern, 200, 1_000, "E305"),
    ],
)
def test_past_its_limit_a_ruleset_does_not_compile(make, within, past, code):
    assert make(within).digest
    with pytest.raises(remit.CompileError) as refusal:
        make(past)
    assert {each.code for each in refusal.value.diagnostics} == {code}


def test_the_size_of_a_file(tmp_path, monkeypatch):
    file, plan = tmp_path / "plan.json", compiled()
    file.write_text(plan.to_json(), encoding="utf-8")
    monkeypatch.setattr(policy, "MAX_FILE_BYTES", file.stat().st_size)
    assert remit.load(file).digest == plan.digest
    file.write_text(plan.to_json() + " ", encoding="utf-8")
    with pytest.raises(OSError, match="larger than"):
        remit.load(file)


PAGING_SERVER = """
import json, sys
for request in map(json.loads, sys.stdin):
    if "id" in request:
        page = int(request["params"].get("cursor", 1))
        result = {"tools": [{"name": f"t{page}"}], "nextCursor": str(page + 1) if page < int(sys.argv[1]) else None}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def test_pages_of_a_servers_tool_list():
    assert len(listing.list_tools([sys.executable, "-c", PAGING_SERVER, "1000"])["tools"]) == 1_000
    with pytest.raises(remit.InputError, match="over 1,000 pages"):
        listing.list_tools([sys.executable, "-c", PAGING_SERVER, "1001"])


@pytest.mark.parametrize(
    ("last_step", "seconds", "key"),
    [
        ("print(json.dumps({'id': call['id'], 'result': {'content': []}}))", 60, "result"),
        ("time.sleep(60)", 0, "error"),
    ],
)
def test_a_servers_last_answers(tmp_path, last_step, seconds, key):
    """The server does nothing until the client has gone."""
    (tmp_path / "plan.json").write_text(compiled().to_json(), encoding="utf-8")
    server = f"import json, sys, time; call = json.loads(sys.stdin.read()); {last_step}"
    remit_command = (
        "from remit.__main__ import main; from remit.hosts.mcp.clients import stdio; "
        f"stdio.GRACE_SECONDS = 0.1; stdio.LAST_ANSWERS_SECONDS = {seconds}; main()"
    )
    words = ["proxy", "plan.json", "--store", "memory:", "--", sys.executable, "-c", server]
    request = wire.encode(wire.request(1, "tools/call", {"name": "t"}))
    done = subprocess.run(
        [sys.executable, "-c", remit_command, *words], input=request, capture_output=True, cwd=tmp_path
    )
    assert key in json.loads(done.stdout)


def test_an_agents_model_and_framework(tmp_path):
    with threaded_site(tmp_path / "remit.db") as site:
        for key in ("model", "framework"):
            bodies = [{"name": key, "plan": plan_text(), key: "x" * length} for length in (513, 512)]
            assert [site.member.send("POST /platform/agents", body).status for body in bodies] == [400, 201]


@pytest.mark.parametrize(("length", "reason"), [(128, "ok"), (129, "invalid_envelope")])
def test_an_id_in_an_envelope(length, reason):
    host = Host()
    assert host.reason(host.envelope(request_id="a" * length), host.access.token) == reason
