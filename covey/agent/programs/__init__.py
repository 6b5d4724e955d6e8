"""A robot's part in goals that come with an LLM's program."""

from covey.agent.programs.runner import ProgramRunner

__all__ = ["ProgramRunner"]
