"""Each kind of clause, compiled: its findings, its charge to a limit, its writes to memory, its redactions."""
