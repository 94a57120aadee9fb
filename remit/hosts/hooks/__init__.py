"""`remit hook`: a coding agent starts it for each event, with the event on standard input.

`client` hands the event to the `resident` process, or else to the `runner` directly. The runner picks one of the
`dialects`, which reads the host's JSON and writes its replies, and `session` puts the event to the gate.
"""
