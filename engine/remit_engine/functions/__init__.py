"""The language's functions and operators, and its typed values. All are pure."""
