"""A small walled arena, in which a learned team carries out missions."""
