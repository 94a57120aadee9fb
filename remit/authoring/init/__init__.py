"""A project's first files: a ruleset and its tests for a list of tools, or a copy of a shipped ruleset."""

from remit.authoring.init.folders import Files, first_files, shipped_files, write_new

__all__ = ["Files", "first_files", "shipped_files", "write_new"]
