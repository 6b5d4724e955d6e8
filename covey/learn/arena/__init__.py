"""Training of the arena's team policy: by imitation first, and then with MAPPO in VMAS."""
