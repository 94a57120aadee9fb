"""`remit proxy`: Remit between MCP clients and MCP servers.

`clients` and `servers` hold the transports, standard input and output or Streamable HTTP. Between them, each client
has a `session`, which decides its calls, routes them, and screens all that comes back.
"""
