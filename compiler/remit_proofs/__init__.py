"""What a ruleset does to all possible traffic. This needs Z3, which comes with the extra `proofs`.

The two halves never trust each other. `encoding` tells the solver no more than is sure to hold, so what it rules out
cannot happen. `examples` looks for real events where it ruled nothing out, and the engine itself judges those.
"""

from remit_proofs.dead_clauses import find_dead_clauses
from remit_proofs.diff import compare
from remit_proofs.results import Change, Diff, Undecided

__all__ = ["Change", "Diff", "Undecided", "compare", "find_dead_clauses"]
