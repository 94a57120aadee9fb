"""Arranges the earlier events of an example, so that its last event meets the state that it needs."""
