"""A project's first files: a ruleset and its tests for a list of tools, or a copy of a shipped ruleset."""

from remit.authoring.init.folders import Files, shipped_files, write_new
from remit.authoring.init.project import Project, ToolList, first_project

__all__ = ["Files", "Project", "ToolList", "first_project", "shipped_files", "write_new"]
