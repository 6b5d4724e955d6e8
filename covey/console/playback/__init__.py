"""A finished run at any moment, as docs/afterwards.md describes it."""

from covey.console.playback.opening import Run, is_run, open_run

__all__ = ["Run", "is_run", "open_run"]
