"""Proves what a ruleset, or a change to one, does to all possible traffic. It needs Z3, from the extra `proofs`.

`smt` tells the solver only what is sure to hold, so what it rules out cannot happen. Where it rules nothing out,
`counterexamples` searches for real events, and the engine confirms each. Neither half trusts the other.
"""

from remit_proofs.dead_clauses import find_dead_clauses
from remit_proofs.diff import compare
from remit_proofs.results import Change, Diff, Undecided

__all__ = ["Change", "Diff", "Undecided", "compare", "find_dead_clauses"]
