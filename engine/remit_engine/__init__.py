"""Runs a compiled plan over events, with no I/O: no file, socket, clock, random number, environment or thread."""

from remit_engine.decision import Decision, Finding, Redaction, Verdict
from remit_engine.engine import Engine, StateError
from remit_engine.plan.file import PlanError
from remit_engine.plan.model import Plan

__all__ = ["Decision", "Engine", "Finding", "Plan", "PlanError", "Redaction", "StateError", "Verdict"]
