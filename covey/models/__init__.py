"""Fetching and running pretrained networks."""
