"""Remit inside the programs that run agents. Each adapter maps its host onto a `Conversation`."""
