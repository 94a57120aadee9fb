"""The plans under comparison, and what can be told about them without the solver."""
