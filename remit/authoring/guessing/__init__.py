"""What tools and their arguments are for, guessed from names, descriptions and schemas. `init` and `learn` go by it."""
