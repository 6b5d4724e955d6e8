"""A decentralised runtime for robot teams.

covey's public interface is its commands, their files, and the names that `covey.team` exports.
"""
