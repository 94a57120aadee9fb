"""Compiles a ruleset to a plan. The caller supplies a function that reads files, so the compiler reads none itself."""

from remit_compiler.compile import Compiled, compile_ruleset

__all__ = ["Compiled", "compile_ruleset"]
