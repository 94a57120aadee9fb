"""Events: their form, their JSON values and their schemas."""
