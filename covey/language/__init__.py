"""Sentences to queries, programs and automata, and grounding them in objects."""
