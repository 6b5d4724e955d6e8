"""The strategy `lavira-m3`, in which a VLM steers the robot and says what to claim."""

from covey.agent.lavira.navigator import Navigator

__all__ = ["Navigator"]
