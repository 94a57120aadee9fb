"""Makes concrete values for a goal: JSON that fits a schema, and text that a test or a function reads as wanted."""
