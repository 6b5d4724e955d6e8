"""Automata that a network has learned: it reads a sentence, and follows the mission's events."""
