"""The agent's tools, and what else a ruleset may read, gathered from catalogues and tool lists.

`files` and `tool_lists` read each file's declarations, `merging` joins them, and `shapes` compiles each schema.
"""

from remit_compiler.catalogue.merging import build_catalogue
from remit_compiler.catalogue.model import Catalogue, CatalogueSource, ListedTool, Shape

__all__ = ["Catalogue", "CatalogueSource", "ListedTool", "Shape", "build_catalogue"]
