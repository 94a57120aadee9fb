"""The table of routes. Paths are tried in order, so the busiest come first."""

from remit.server.routes import agents, decisions, drafts, hosts, memory, people, revisions, runtime, watching

ROUTES = [
    *runtime.routes,
    *hosts.routes,
    *decisions.routes,
    *agents.routes,
    *revisions.routes,
    *drafts.routes,
    *memory.routes,
    *people.routes,
    *watching.routes,
]
