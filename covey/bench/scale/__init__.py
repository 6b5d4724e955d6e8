"""`covey bench scale`: what a robot needs as the building, the team and the time grow."""
