"""Marks and remembered values that all of an agent's runs share, each for a time."""
