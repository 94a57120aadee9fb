"""What lets people watch a server: notices, metrics and a log of decisions."""
