"""What Remit parses itself, as fuzzing targets: `python -m fuzz.targets TARGET CORPUS [libFuzzer's options]`.

A target raises if Remit crashes on the input, or allows what it must not. Shell lines are only decided, never run.
"""

from __future__ import annotations

import json
import sqlite3
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from random import Random
from tempfile import NamedTemporaryFile
from typing import Any

import remit

SUPPORT = Path(__file__).parent.parent / "rulesets" / "support"
CODING = SUPPORT.with_name("coding-agent")
CAPS = ["-max_total_time=120", "-timeout=20", "-rss_limit_mb=1536", "-max_len=16384", "-print_final_stats=1"]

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


def logs(text: str) -> None:
    from remit.logs import FORMATS, read_events

    engine = _shipped(SUPPORT).engine()
    with NamedTemporaryFile(buffering=0) as file:
        file.write(_bytes(text))
        for log_format in (None, *FORMATS):
            with suppress(remit.InputError):
                for entry in read_events([file.name], log_format):
                    _allows(engine, entry.event)


def proxy_frames(text: str) -> None:
    """A line that starts with `<` is the server's."""
    from tests.hosts.mcp.wires import Wires

    policy, actor = _shipped(SUPPORT), {"id": "a", "role": "agent"}
    with remit.Gate(policy, "memory:", actor=actor) as gate, Wires(gate, actor=actor) as wires:
        for line in _bytes(text).split(b"\n"):
            (wires.server if line.startswith(b"<") else wires.client)(line.removeprefix(b"<"))
    assert "Remit failed" not in str(wires.to_client) or "Remit failed" in text
    for call in wires.first.calls:
        assert call["name"] in policy.plan.tools
        assert call["name"] != "refund.create" or call["arguments"]["amount"] <= 100  # Nobody can guess our ids.


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _files(pattern: str) -> list[str]:
    return [file.read_text("utf-8") for file in sorted(SUPPORT.parent.rglob(pattern))]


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

TARGETS: dict[str, tuple[Callable[[str], None], Callable[[], list[str]]]] = {
    "rulesets": (rulesets, lambda: [RULES, *(f'import "tools.yaml"\n{part}' for part in RULES.split("\n\n")[2:])]),
    "catalogues": (catalogues, lambda: [text for text in _files("tools.yaml") if len(text) < 3000]),
    "plans": (plans, lambda: [_shipped(SUPPORT).to_json()]),
    "events": (events, lambda: EVENTS),
    "shell-lines": (shell_lines, lambda: _SHELL),
    "written-scripts": (written_scripts, lambda: _SCRIPTS),
    "sql-statements": (sql_statements, _sql_seeds),
    "logs": (logs, lambda: [EVENTS[0], *_LOGS]),
    "proxy-frames": (proxy_frames, lambda: [_FRAMES]),
}
"""Each target, and its seeds."""


def main(name: str, corpus: str, *options: str) -> None:
    import atheris

    target, seeds = TARGETS[name]
    Path(corpus).mkdir(parents=True, exist_ok=True)
    with atheris.instrument_imports(include=["remit", "remit_lang", "remit_compiler", "remit_engine"]):
        for number, seed in enumerate(seeds()):
            Path(corpus, f"seed-{number}").write_bytes(_bytes(seed))
            target(seed)  # It imports what it needs.
    arguments = [name, corpus, f"-artifact_prefix={corpus}-", *CAPS, *options]
    atheris.Setup(arguments, lambda data: target(data.decode(errors="surrogateescape")))
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
