"""Errors and warnings, and their rendering as text."""
