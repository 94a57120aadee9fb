"""Asking a model for the scores that rules read."""
