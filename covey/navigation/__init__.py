"""Paths, and the velocity commands that follow them."""
