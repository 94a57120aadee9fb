"""What a change of ruleset does to recorded traffic: the comparison, and a module for each form of report."""

from remit.authoring.preview.comparison import Change, Comparison, Example, Group

__all__ = ["Change", "Comparison", "Example", "Group"]
