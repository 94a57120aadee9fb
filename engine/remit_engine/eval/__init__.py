"""Evaluation of a plan's clauses and expressions on one event."""
