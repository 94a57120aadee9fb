"""The parser, syntax tree, formatter and diagnostics of the Remit language."""
