"""A server's people and credentials."""
