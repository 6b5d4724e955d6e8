"""Keeps apart the episodes that a policy is trained, tuned and reported on."""

from typing import Literal

Purpose = Literal["training", "tuning", "reporting"]

_MARKS = {"training": 1, "tuning": 2, "reporting": 3}


def seed_for(purpose: Purpose, *numbers: int) -> tuple[int, ...]:
    """The mark comes last and is never 0, since numpy takes no heed of a seed's trailing zeros."""
    return (*numbers, _MARKS[purpose])
