"""The transports over which clients reach the proxy."""
