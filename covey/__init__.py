"""A decentralised runtime for robot teams.

covey's public interface is its commands, their files, the names that `covey.team` exports, and the
interfaces for your own strategy, body or detector. docs/architecture.md links to each.
"""
