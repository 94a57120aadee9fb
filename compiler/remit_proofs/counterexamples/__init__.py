"""Finds a short run whose last event gets two given verdicts.

It starts from a plain event, and mends it one step at a time: it takes something that is not yet as wanted, follows
that down the rule's expression to a field or to an earlier event, and changes it. Each choice is drawn from a seeded
source, so a result repeats. Nothing here has to be right, since only a run that both engines confirm is kept.
"""
