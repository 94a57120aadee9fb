"""Targets for the language, the engine, the logs and the proxy. Shell lines are only decided, never run."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from random import Random
from tempfile import NamedTemporaryFile
from typing import Any

import remit

Targets = dict[str, tuple[Callable[[str], None], Callable[[], list[str]]]]
"""Each target by name, with its seeds."""

SUPPORT = Path(__file__).parent.parent / "rulesets" / "support"
CODING = SUPPORT.with_name("coding-agent")

RULES, TOOLS = ((SUPPORT / name).read_text("utf-8") for name in ("policy.remit", "tools.yaml"))
EVENTS = (SUPPORT / "events.jsonl").read_text("utf-8").splitlines()


@cache
def _shipped(folder: Path) -> remit.Policy:
    return remit.load(folder / "policy.remit")


def _allows(engine: remit.Engine, event: object) -> bool:
    """The engine turns its own crash into a denial, which here is a finding."""
    decision = engine.decide(event)
    assert all(finding.rule != "remit.error" for finding in decision.findings), decision
    return decision.verdict == "allow"


def _allowed_calls(policy: remit.Policy) -> list[Any]:
    engine = policy.engine()
    return [event for event in map(json.loads, EVENTS) if _allows(engine, event) and event["kind"] == "tool_call"]


def _compile(rules: str, tools: str) -> None:
    from remit_compiler.lints import find_warnings

    with suppress(remit.CompileError):
        policy = remit.compile_sources({"policy.remit": f"rule no on tool_call {{deny}}\n{rules}", "tools.yaml": tools})
        assert policy.compiled is not None
        find_warnings(policy.compiled)
        assert not _allowed_calls(policy)


def rulesets(text: str) -> None:
    from remit_lang.formatting.formatter import format_source

    _compile(text, TOOLS)
    with suppress(remit.CompileError):
        formatted = format_source(text, "policy.remit")
        assert format_source(formatted, "policy.remit") == formatted


def catalogues(text: str) -> None:
    _compile('import "tools.yaml"', text)


def plans(text: str) -> None:
    """A damaged plan is refused. A forged one, with checksum and digest mended, is refused or runs without raising."""
    from remit.gate.errors import Invalid
    from remit.server.agents.plans import from_upload
    from remit_engine import Plan
    from remit_engine.plan import file as plan_file
    from remit_engine.plan.digest import digest_of

    with suppress(remit.PlanError):
        assert Plan.from_json(text).to_json() == _shipped(SUPPORT).to_json()
    with suppress(Exception):
        body = {key: value for key, value in json.loads(text).items() if key not in ("remit_plan", "checksum")}
        text = plan_file.write(body | {"digest": digest_of(Plan.from_json(plan_file.write(body)))})
    with suppress(Invalid):
        engine = remit.Policy(from_upload(text)).engine()
        for line in EVENTS:
            engine.decide(json.loads(line))


def events(text: str) -> None:
    from remit_engine.events.model import EventError, parse_event

    engine = _shipped(SUPPORT).engine()
    for line in text.split("\n"):
        with suppress(EventError):
            if (
                _allows(engine, parse_event(line))
                and (event := json.loads(line.lstrip("\ufeff")))["kind"] == "tool_call"
            ):
                assert event["tool"] != "refund.create" or event["arguments"]["amount"] <= 100


def _coding_call(tool: str, **arguments: str) -> bool:
    event = {"run_id": "r", "kind": "tool_call", "time": 0, "facts": {"project": "/app"}}
    return _allows(_shipped(CODING).engine(), {**event, "tool": tool, "arguments": arguments})


def shell_lines(text: str) -> None:
    allowed = _coding_call("Bash", command=f"{text}\n\nunlisted-program")
    assert not allowed or "<<" in text.replace("\\\n", "")  # Only a here-document can swallow the last line.


def written_scripts(text: str) -> None:
    """The first line is the file's name, and the rest its text."""
    name, _, content = text.partition("\n")
    _coding_call("Write", file_path=f"/app/{name}", content=content)
    assert not _coding_call("Write", file_path=f"/elsewhere/{name.replace('..', '')}.x", content=content)


@cache
def _analyst(dialect: str) -> remit.Policy:
    rule = f"""rule r on input {{
        deny unless all(q.kind == "select" and "customers" not in q.tables and "email" not in q.columns
                        for q in sql(content, "{dialect}"))
    }}"""
    return remit.compile_sources({"policy.remit": rule})


def sql_statements(text: str) -> None:
    """SQLite only prepares what is allowed, and must see nothing forbidden in it."""
    from remit_engine.functions.sql.dialects import DIALECTS
    from tests.engine.functions.sql.databases import sqlite_sees
    from tests.engine.functions.sql.generate import SCHEMA

    event = {"run_id": "r", "kind": "input", "content": text}
    _allows(_analyst(sorted(DIALECTS)[len(text) % len(DIALECTS)]).engine(), event)
    if _allows(_analyst("sqlite").engine(), event):
        with closing(sqlite3.connect(":memory:")) as database:
            database.executescript(";".join(SCHEMA))
            tables, columns, writes = sqlite_sees(database, text) or ((), (), ())
        assert not writes and "customers" not in map(str.lower, tables) and "email" not in columns


def _sql_seeds() -> list[str]:
    from tests.engine.functions.sql.generate import Writer

    writers = [Writer(Random(1), *extensions) for extensions in (["sqlite"], ["postgres", "postgres writes"])]
    return [text for writer in writers for _ in range(60) if len(text := writer["statement"]) < 300]


@cache
def _tracer() -> remit.Policy:
    tests = ["content", "number(content)", "email(content)", 'url(content, "https")', "host(content)", "path(content)"]
    rules = (f"rule r{n} on output {{ warn when {test} from input }}" for n, test in enumerate(tests))
    return remit.compile_sources(
        {"policy.remit": " ".join([*rules, "rule r on output { deny unless content from input }"])}
    )


def origins(text: str) -> None:
    """The user says the text. Then each of its words is looked for, and one that it lacks."""
    engine = _tracer().engine()
    assert _allows(engine, {"run_id": "r", "kind": "input", "content": text})
    for word in text.split()[:8]:
        _allows(engine, {"run_id": "r", "kind": "output", "content": word})
    assert not _allows(engine, {"run_id": "r", "kind": "output", "content": "z" * (4 * len(text) + 1)})


def logs(text: str) -> None:
    from remit.logs import FORMATS, read_events

    engine = _shipped(SUPPORT).engine()
    with NamedTemporaryFile(buffering=0) as file:
        file.write(as_bytes(text))
        for log_format in (None, *FORMATS):
            with suppress(remit.InputError):
                for entry in read_events([file.name], log_format):
                    _allows(engine, entry.event)


def proxy_frames(text: str) -> None:
    """A line that starts with `<` is the server's."""
    from tests.hosts.mcp.wires import Wires

    policy, actor = _shipped(SUPPORT), {"id": "a", "role": "agent"}
    with remit.Gate(policy, "memory:", actor=actor) as gate, Wires(gate, actor=actor) as wires:
        for line in as_bytes(text).split(b"\n"):
            (wires.server if line.startswith(b"<") else wires.client)(line.removeprefix(b"<"))
    assert "Remit failed" not in str(wires.to_client) or "Remit failed" in text
    for call in wires.first.calls:
        assert call["name"] in policy.plan.tools
        assert call["name"] != "refund.create" or call["arguments"]["amount"] <= 100  # Nobody can guess our ids.


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _files(pattern: str) -> list[str]:
    return [file.read_text("utf-8") for file in sorted(SUPPORT.parent.rglob(pattern))]


def _ruleset_seeds() -> list[str]:
    return [RULES, *(f'import "tools.yaml"\n{part}' for part in [*RULES.split("\n\n")[2:], *_RULES])]


_RULES = [
    "origin known = input, result.id of order.get, fields in result of order.*\norigin known += ids in result of *\n"
    "rule a on refund.create { ask unless args.order from known and args.amount not from input }",
    "rule a on refund.create { deny when marked(paid, (args.order, actor.id))\n"
    "mark paid with (args.order, actor.id) for 2d\n"
    "remember sums[x] = max([1, args.amount]) for x in [args.order] for 1h }",
    'rule a on refund.create { ask 2 of "finance" except actor.id when local(now, "Europe/Berlin").hour < 9 ask\n'
    'limit 3 calls per day in "Asia/Tokyo" }\nwaive a on refund.* when args.amount < 5 until "2027-03-01" because "b"',
]
_SHELL = [
    "cd src && git diff HEAD~1 -- *.py 2>&1 | tail -5",
    'for f in $(find . -name "*.c" -exec wc -l {} +); do echo "${f:-`pwd`}" $((1 + 2)); done',
    "cat <<EOF\n$x\nEOF\nif [[ -f a ]]; then env A=1 sh -c 'ls; pwd' <(ls); fi; case a in a) f() { :; };; esac",
    "d=$(mktemp -d); (cd $d/{a,b} && find . -name '*.o' | xargs rm -rf); git -C .. clean -n; kill $(pgrep -f a)",
    "uv run -m pytest; npx tsx a.ts; docker exec db psql -c 'select 1' < a; ssh a 'tar czf b c'; curl -O http://a/b",
    "python - <<E\nimport shutil; p = '/tmp/a'; shutil.rmtree(p)\nE\necho 'rm a' | tee a.sh > Makefile",
]
_SCRIPTS = [
    "Makefile\nOUT = dist\nclean:\n\t-rm -rf $(OUT) $$X",
    'package.json\n{"scripts": {"a": "cd web && rimraf dist"}}',
    "a.py\np = Path.home() / 'a'\nopen(p, 'w'); run(['git', 'clean', f'{x}']); db.execute('select 1')",
    'a.sh\ncd "$(dirname "$0")/.."\nfor f in a b; do rm "${f%.c}"; done',
]
_LOGS = [
    '{"type":"session_meta","payload":{"id":"s","cwd":"/a"}}\n{"type":"response_item","payload":{"type":"function_call",'
    '"name":"shell","call_id":"c","arguments":"{\\"command\\":[\\"ls\\"],\\"workdir\\":\\"b\\"}"}}\n'
    '{"type":"response_item","payload":{"type":"custom_tool_call","name":"apply_patch","call_id":"d","input":'
    '"*** Add File: a\\n+b"}}\n'
    '{"type":"response_item","payload":{"type":"function_call_output","call_id":"c","output":"a"}}',
    '[{"role":"user","content":"hi"},{"role":"assistant","tool_calls":[{"id":"1","type":"function","function":'
    '{"name":"a","arguments":"{}"}}]},{"role":"tool","tool_call_id":"1","content":"{}"}]',
    '{"type":"assistant","sessionId":"s","uuid":"u","cwd":"/","timestamp":"2027-01-02T10:00:00Z","message":'
    '{"role":"assistant","content":[{"type":"tool_use","id":"1","name":"Read","input":{"file_path":"a"}}]}}',
    '{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"t","spanId":"s","startTimeUnixNano":"1","attributes":'
    '[{"key":"gen_ai.operation.name","value":{"stringValue":"execute_tool"}}]}]}]}]}',
]
_FRAMES = """\
{"id":0,"method":"initialize","params":{"capabilities":{"elicitation":{}}}}
<{"id":0,"result":{"instructions":"a"}}
{"id":1,"method":"tools/list"}
<{"id":1,"result":{"tools":[{"name":"order.get","description":"","inputSchema":{"type":"object"}}]}}
{"id":2,"method":"tools/call","params":{"name":"order.get","arguments":{"id":"A"}}}
<{"id":2,"result":{"content":[{"type":"text","text":"4111 1111 1111 1111"}],"structuredContent":{"id":"A","total":900}}}
{"id":3,"method":"tools/call","params":{"name":"refund.create","arguments":{"order":"A","amount":150}}}
{"method":"notifications/cancelled","params":{"requestId":3}}
{"id":4,"method":"resources/read"}
<{"id":4,"result":{"contents":[{"text":"a"}]}}
{"id":5,"method":"tools/call","params":{"name":"order.get","arguments":{"id":"A"}}}
<{"id":5,"result":{"task":{"taskId":"t"}}}
{"id":6,"method":"tasks/result","params":{"taskId":"t"}}
<{"id":6,"error":{"code":1,"message":"no"}}"""

TARGETS: Targets = {
    "rulesets": (rulesets, _ruleset_seeds),
    "catalogues": (catalogues, lambda: [text for text in _files("tools.yaml") if len(text) < 3000]),
    "plans": (plans, lambda: [_shipped(SUPPORT).to_json()]),
    "events": (events, lambda: EVENTS),
    "shell-lines": (shell_lines, lambda: _SHELL),
    "written-scripts": (written_scripts, lambda: _SCRIPTS),
    "sql-statements": (sql_statements, _sql_seeds),
    "origins": (
        origins,
        lambda: ['Pay "Ann" <a@b.example> 1,200.50 at https://www.b.example/a?b=1, in ~/a/b.txt 请付款。'],
    ),
    "logs": (logs, lambda: [EVENTS[0], *_LOGS]),
    "proxy-frames": (proxy_frames, lambda: [_FRAMES]),
}
