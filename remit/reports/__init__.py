"""Results as text for terminals, pages and CI."""
