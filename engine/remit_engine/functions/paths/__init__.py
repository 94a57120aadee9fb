"""File paths and their globs."""
