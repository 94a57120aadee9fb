"""Parses source text into a syntax tree."""
