"""The same commands, given to a team that has yet to see the house."""
