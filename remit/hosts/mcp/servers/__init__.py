"""The servers behind the proxy: how they are named and configured, and the transports that reach them."""
