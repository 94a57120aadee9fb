"""Remit: say what an AI agent may do, and answer each of its events with allow, ask or deny.

Each name is imported when it is first used, because a hook pays for its imports on every tool call.
"""

TYPE_CHECKING = False  # Importing `typing` would cost a hook half as much as starting Python.
if TYPE_CHECKING:
    from remit.dispatcher import Dispatcher as Dispatcher
    from remit.errors import InputError as InputError
    from remit.gate import Gate as Gate
    from remit.hosts.errors import ApprovalRequired as ApprovalRequired
    from remit.hosts.errors import Blocked as Blocked
    from remit.hosts.guard import Guard as Guard
    from remit.policy import Policy as Policy
    from remit.policy import compile_sources as compile_sources
    from remit.policy import load as load
    from remit_engine import Decision as Decision
    from remit_engine import Engine as Engine
    from remit_engine import Finding as Finding
    from remit_engine import PlanError as PlanError
    from remit_engine import StateError as StateError
    from remit_engine import Verdict as Verdict
    from remit_engine import mask as mask
    from remit_lang.diagnostics.model import Diagnostic as Diagnostic
    from remit_lang.diagnostics.render import CompileError as CompileError

_NAMES = {
    "remit.dispatcher": ["Dispatcher"],
    "remit.errors": ["InputError"],
    "remit.gate": ["Gate"],
    "remit.hosts.errors": ["ApprovalRequired", "Blocked"],
    "remit.hosts.guard": ["Guard"],
    "remit.policy": ["Policy", "compile_sources", "load"],
    "remit_engine": ["Decision", "Engine", "Finding", "PlanError", "StateError", "Verdict", "mask"],
    "remit_lang.diagnostics.model": ["Diagnostic"],
    "remit_lang.diagnostics.render": ["CompileError"],
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}

__all__ = sorted(_HOMES)

if not TYPE_CHECKING:  # Or a type checker would accept any misspelt name.

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in _HOMES:
            raise AttributeError(f"module 'remit' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(_HOMES[name]), name)
        return value
