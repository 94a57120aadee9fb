"""The routes for an agent's lasting entries: the marks and remembered values that outlast a run."""

from __future__ import annotations

from typing import Any

from remit.gate.stores.sql.rows import searchable
from remit.server.accounts.roles import ADMINS, AGENT_READERS
from remit.server.http import shapes
from remit.server.http.routing import Call, Routes

routes = Routes()

MAX_ENTRIES = 1_000


@routes.add("GET /platform/agents/{id}/memory", AGENT_READERS, query=shapes.MEMORY_FILTERS, gives=shapes.MEMORY)
def list_entries(call: Call) -> dict[str, Any]:
    """List the first thousand marks and remembered values that outlast a run, and have not lapsed."""
    name = call.query(shapes.MEMORY_FILTERS).get("name")
    entries = call.agents.gate(call.id, call.caller).entries(name, limit=MAX_ENTRIES + 1)
    return {"entries": [each._asdict() for each in entries[:MAX_ENTRIES]], "more": len(entries) > MAX_ENTRIES}


@routes.add("POST /platform/agents/{id}/memory/clear", ADMINS, takes=shapes.CLEARING, gives=shapes.DONE)
def clear_entries(call: Call) -> dict[str, Any]:
    """Clear a name's entries, or one of them, or those that a lost report left unknown."""
    which = call.body | ({"id": searchable(call.body["id"])} if "id" in call.body else {})
    call.agents.gate(call.id, call.caller).forget(**which)
    return {"ok": True}
