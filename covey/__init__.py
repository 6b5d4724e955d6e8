"""A decentralised runtime for robot teams.

covey's public interface is its commands and their files. The packages in here are internal.
"""
