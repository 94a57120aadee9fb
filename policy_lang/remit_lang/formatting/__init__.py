"""Prints a syntax tree as source text, for `remit fmt` and for messages."""
