"""Trains the reader of sentences, and the GRU that tracks their automata."""
