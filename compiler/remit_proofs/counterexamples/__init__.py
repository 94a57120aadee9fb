"""Finds a short run whose last event the two plans decide differently.

It is a guided random search. It starts from a plain event, takes something that is not yet as wanted, follows that down
the rule's expression to a field or to an earlier event, and changes it. The random source is seeded, so results repeat.
No step has to be right, since only a run that the engine confirms is kept.
"""
