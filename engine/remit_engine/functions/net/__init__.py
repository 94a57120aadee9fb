"""URLs, hosts and e-mail addresses."""
