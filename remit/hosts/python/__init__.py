"""The guard for plain Python functions."""
