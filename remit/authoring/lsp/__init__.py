"""The language server. Every diagnostic and every type comes from the compiler.

`server` speaks the protocol, and `positions` converts its ranges. The other modules work in the compiler's spans.
"""
