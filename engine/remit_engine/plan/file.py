"""The envelope of a stored plan: its format version, and a checksum that shows damage.

The checksum is no signature. Whoever can write a plan can write its checksum, so keep plans where rulesets are kept.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from hashlib import sha256
from typing import Any, TypeVar

from remit_engine.canonical import compact

FORMAT = 2

T = TypeVar("T")


class PlanError(ValueError):
    """A plan that cannot be used."""


def _checksum(body: dict[str, Any]) -> str:
    return sha256(compact(body).encode()).hexdigest()


def write(body: dict[str, Any]) -> str:
    return compact({**body, "remit_plan": FORMAT, "checksum": _checksum(body)}) + "\n"


def read(text: str | bytes, build: Callable[[dict[str, Any]], T]) -> T:
    try:
        body = json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except (ValueError, RecursionError) as error:
        if getattr(error, "msg", "") != "Extra data" or "remit_plan" in str(text):
            raise PlanError(f"the plan is damaged, since it is not JSON ({error}); compile it again") from None
        body = None  # Such as a file of events.
    if not isinstance(body, dict) or "remit_plan" not in body:
        raise PlanError("this is not a plan; `remit compile` writes one from a ruleset")
    version = body.pop("remit_plan")
    if type(version) is not int or not 1 <= version <= FORMAT:
        raise PlanError(f"the plan's format is not one that this release reads, 1 to {FORMAT}; upgrade Remit")
    try:
        if body.pop("checksum") == _checksum(body):
            return build(_from_format_1(body) if version == 1 else body)
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        pass
    raise PlanError("the plan is damaged or was edited, since it does not match its checksum; compile it again")


def _from_format_1(body: dict[str, Any]) -> dict[str, Any]:
    """Format 1 did not tag its clauses. The digest stays as it is, so approvals that are waiting still hold."""
    tags = {"mark": "mark", "unmark": "mark", "remember": "remember", "redact": "redact"}
    for rule in body["rules"]:
        for clause in rule["clauses"]:
            clause["type"] = tags.get(clause["action"], "limit" if "counter" in clause else "objection")
    return body
