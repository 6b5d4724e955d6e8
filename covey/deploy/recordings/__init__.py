"""Recorded RGB-D sequences, read as public data sets and ROS 2 give them."""

from covey.deploy.recordings.bag_choices import Choices
from covey.deploy.recordings.opening import open_recording
from covey.deploy.recordings.recording import Recording

__all__ = ["Choices", "Recording", "open_recording"]
