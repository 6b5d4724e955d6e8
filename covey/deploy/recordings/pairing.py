"""Colour, depth and poses that each have timestamps of their own, brought together."""

from collections.abc import Callable, Sequence

import numpy as np

from covey.core.arrays import Floats
from covey.deploy.recordings.recording import Shot, Where
from covey.deploy.track import SAME_INSTANT_S


def paired_shots(
    colours: tuple[Floats, Sequence[Where]],
    depths: tuple[Floats, Sequence[Where]],
    pose_at: Callable[[float], Floats | None],
    without_a_pose: str,
) -> tuple[list[Shot[Where]], list[str]]:
    """From images with their times, in order. The notes say what was left out."""
    (colour_s, colour_images), (depth_s, depth_images) = colours, depths
    partners = np.searchsorted((colour_s[:-1] + colour_s[1:]) / 2, depth_s)
    paired = np.flatnonzero(abs(colour_s[partners] - depth_s) <= SAME_INSTANT_S)
    shots = [
        Shot(colour_images[partners[index]], depth_images[index], pose)
        for index in paired.tolist()
        if (pose := pose_at(depth_s[index])) is not None
    ]
    left_out = {
        f"no colour image within {SAME_INSTANT_S} s": len(depth_s) - len(paired),
        without_a_pose: len(paired) - len(shots),
    }
    return shots, [
        f"Left out {count} of {len(depth_s)} depth images, which have {reason}."
        for reason, count in left_out.items()
        if count
    ]
