"""What a change of ruleset does to recorded traffic: the comparison, and a module for each form of report."""

from remit.authoring.preview.comparison import Comparison, Example, MovedEvents, VerdictChange

__all__ = ["Comparison", "Example", "MovedEvents", "VerdictChange"]
