"""The state that lasts between events: counters, marks and remembered values."""
