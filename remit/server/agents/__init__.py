"""A server's agents: their rules, revisions and gates."""
