"""Operators on strings. Only `patterns` and the modules that it imports load RE2."""
