"""How often a team carries out the arena's missions in the right order."""
