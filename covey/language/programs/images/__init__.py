"""NavCon's programs, which choose a box in one robot's left, front and right views."""
