"""Recorded RGB-D sequences, read as public data sets give them."""

from covey.deploy.recordings.opening import open_recording
from covey.deploy.recordings.recording import Recording

__all__ = ["Recording", "open_recording"]
