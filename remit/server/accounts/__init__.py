"""A server's people, agents and credentials."""
