"""A robot of the learned team: a GRU follows the mission, and a graph network drives."""
