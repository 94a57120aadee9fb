"""Sources to a plan. The compiler is handed a function that reads a source, so it does no I/O of its own."""

from remit_compiler.compile import Compiled, compile_ruleset

__all__ = ["Compiled", "compile_ruleset"]
