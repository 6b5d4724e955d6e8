"""Scenes, rendering, physics, episodes, the referee and the launcher."""
