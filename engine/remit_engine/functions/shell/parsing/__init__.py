"""Reading a line as Bash does, into the list of commands that it would run."""
