"""The benchmark of goals that are given after the team has explored."""
