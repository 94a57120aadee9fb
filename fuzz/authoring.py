"""Targets for `remit init` and `remit learn`. Whatever they write must pass `check` and its own tests."""

from __future__ import annotations

import json
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from fuzz.core import Targets, as_bytes

_EXAMPLE = Path(__file__).parent.parent / "examples" / "assistant"


def _remit(*words: str) -> bool:
    """Whether the command worked. If not, it must have blamed the input."""
    from click.testing import CliRunner

    from remit.cli.main import cli

    done = CliRunner().invoke(cli, words)
    assert done.exit_code in (0, 2) and "Traceback" not in done.output, done.output
    assert done.exit_code == 0 or ".remit:" not in done.output, done.output
    return done.exit_code == 0


def tool_lists(text: str) -> None:
    with TemporaryDirectory() as folder, chdir(folder):
        Path("tools.json").write_bytes(as_bytes(text))
        if _remit("init", "tools.json"):
            assert _remit("test")


def learnt_logs(text: str) -> None:
    with TemporaryDirectory() as folder, chdir(folder):
        Path("log.jsonl").write_bytes(as_bytes(text))
        if _remit("init", "--logs", "log.jsonl") and _remit("learn", "policy.remit", "log.jsonl", "--write"):
            assert not Path("learnt.test.yaml").exists() or _remit("test", "learnt.test.yaml")


def _tool_list_seeds() -> list[str]:
    from tests.authoring.office import TOOLS

    person = {
        "type": "object",
        "properties": {"email": {"type": "string", "format": "email"}, "id": {"type": "integer"}},
    }
    arguments = {
        "guests": {"type": "array", "items": person},
        "url": {"anyOf": [{"type": "string"}, {"type": "null"}], "default": "https://a.example"},
        "action": {"enum": ["get", "delete"]},
    }
    schema = {"type": "object", "properties": arguments, "required": ["guests"]}
    nested = {
        "name": "calendar.share",
        "inputSchema": schema,
        "outputSchema": person,
        "annotations": {"readOnlyHint": False},
    }
    return [
        json.dumps({"tools": tools}) for tools in ([nested], *(TOOLS[at : at + 3] for at in range(0, len(TOOLS), 3)))
    ]


def _log_seeds() -> list[str]:
    from tests.authoring.office import call, result, says

    runs = (
        lambda n: [result("get_supplier", {"iban": f"DE0{n}"}), call("pay_invoice", iban=f"DE0{n}", amount=n)],
        lambda n: [
            says("Save it."),
            call("write_file", path=f"/srv/out/{n}.txt"),
            call("fetch", url=f"https://a.example/{n}"),
        ],
        lambda n: [
            call("run", command=f"git push origin b{n}"),
            call("create_event", title="Lunch", tags=[n], more={}),
        ],
    )
    logs = ("\n".join(json.dumps({"run_id": f"r{n}", **event}) for n in range(3) for event in run(n)) for run in runs)
    return [(_EXAMPLE / "good-runs.jsonl").read_text("utf-8"), *logs]


TARGETS: Targets = {"tool-lists": (tool_lists, _tool_list_seeds), "learnt-logs": (learnt_logs, _log_seeds)}
