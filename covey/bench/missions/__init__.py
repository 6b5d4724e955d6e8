"""Missions of several steps, each with a partition or a killed robot."""
