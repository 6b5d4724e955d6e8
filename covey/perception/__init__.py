"""Detection, and the team's memory of objects."""
