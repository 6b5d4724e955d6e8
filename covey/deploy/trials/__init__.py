"""Field trials: gathering what the robots did into a run folder, and scoring it."""
