"""Encodes one event, and the state before it, as SMT formulas for one plan or two.

The encoding over-approximates: every real event and state satisfies it, and some unreal ones may. What is not modelled
is an uninterpreted ("opaque") symbol, named by its meaning, so two plans share it only where they say the same.
"""
