"""All that a robot tells operators. It only reads the mind's parts, so it changes no decision."""

from covey.agent.reporter.reporter import Reporter

__all__ = ["Reporter"]
