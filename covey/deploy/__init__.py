"""Bodies and recordings: where a robot's sensor frames come from."""
