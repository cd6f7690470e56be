"""A module for each of HTK's commands, whose `main(arguments)` runs it."""
