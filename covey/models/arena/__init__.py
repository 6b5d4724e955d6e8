"""The arena's team policy, and what goes into it. This is the part that runs on a robot."""
