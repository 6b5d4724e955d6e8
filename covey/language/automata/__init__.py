"""Missions of several steps: a plan, the automaton that it compiles to, and the team's progress."""
