"""One event and the state before it as formulas, for one plan or two.

Every real event and state must satisfy them. More may: whatever is not modelled is a symbol with no definition, named
by its meaning, so that two plans share it exactly where they say the same thing.
"""
