"""Events that wait for a person: what is kept for them, and how answers settle them."""
