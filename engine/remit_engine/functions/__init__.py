"""Values that are not just strings. Each module defines its type and the operators on it; all are pure."""
