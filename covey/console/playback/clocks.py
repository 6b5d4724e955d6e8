"""Putting robots' own clocks on one line of time, by when each first held the same notes.

A note reaches all who are in touch within a moment, so most notes agree on how two clocks differ.
Those that a robot caught up on, after a late start or a partition, came all at once and so agree
with nothing. And no note is held before it is written, which bounds the answer on both sides.
"""

import math
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median

_AGREE_S = 1.5
_CATCH_UP_S = 3.0  # what a robot learns so soon after its start may be old news


@dataclass(frozen=True)
class Diary:
    """One run of one robot's process, on its own clock."""

    robot: str
    first_s: float
    last_s: float
    learnt: Mapping[str, float]  # by note
    wrote: frozenset[str]


def offsets_s(diaries: Mapping[str, Diary]) -> dict[str, float]:
    """What to add to each clock, so that the first robot to start does so at 0."""
    offsets: dict[str, float] = {}
    first_held: dict[str, float] = {}  # by note, among the diaries that are placed
    while waiting := sorted(diaries.keys() - offsets.keys()):
        placed = {run: diaries[run] for run in offsets}
        written = frozenset().union(*(diary.wrote for diary in placed.values()))
        fits = {run: _fit(diaries[run], first_held, written) for run in waiting}
        run = max(waiting, key=lambda run: (fits[run][0], len(diaries[run].learnt)))
        support, offset_s = fits[run]
        offsets[run] = offset_s if support else _guess(diaries[run], placed, offsets)
        for note, time_s in diaries[run].learnt.items():
            first_held[note] = min(first_held.get(note, math.inf), time_s + offsets[run])
    start_s = min((diaries[run].first_s + offsets[run] for run in offsets), default=0.0)
    return {run: offset_s - start_s for run, offset_s in offsets.items()}


def _fit(diary: Diary, held: Mapping[str, float], written: frozenset[str]) -> tuple[int, float]:
    """How many separate moments support an offset, and that offset."""
    gaps = {note: held[note] - at_s for note, at_s in diary.learnt.items() if note in held}
    if not gaps:
        return 0, 0.0
    latest_heard = max(gaps.keys() & written, key=gaps.__getitem__, default=None)
    least_s = gaps[latest_heard] if latest_heard else -math.inf
    most_s = min((gaps[note] for note in gaps.keys() & diary.wrote), default=math.inf)

    possible = [note for note in gaps if least_s - _AGREE_S <= gaps[note] <= most_s + _AGREE_S]
    notes = sorted(possible or gaps, key=gaps.__getitem__)
    ordered = [gaps[note] for note in notes]
    groups = [notes[n : bisect_right(ordered, gap_s + _AGREE_S)] for n, gap_s in enumerate(ordered)]

    def moments(group: list[str]) -> int:
        return min(len({times[note] for note in group}) for times in (held, diary.learnt))

    best = max(reversed(groups), key=moments)  # of notes that tie, the one learnt soonest
    is_bounded = math.isfinite(most_s - least_s)
    if moments(best) > 1 and not abs(most_s - least_s) <= _AGREE_S:
        return moments(best), median(gaps[note] for note in best)
    was_old_news = latest_heard and diary.learnt[latest_heard] < diary.first_s + _CATCH_UP_S
    if is_bounded and (most_s - least_s <= _AGREE_S or not was_old_news):
        return moments(best), (least_s + most_s) / 2
    return 1, most_s if math.isfinite(most_s) else max(gaps.values())


def _guess(diary: Diary, placed: Mapping[str, Diary], offsets: Mapping[str, float]) -> float:
    """With no note in common, it follows the robot's other runs, or else starts with the team."""
    if own := [run for run, other in placed.items() if other.robot == diary.robot]:
        last = max(own, key=lambda run: placed[run].last_s + offsets[run])
        overlaps = diary.first_s < placed[last].last_s and diary.last_s > placed[last].first_s
        return offsets[last] + (placed[last].last_s - diary.first_s if overlaps else 0.0)
    return min((placed[run].first_s + offsets[run] for run in placed), default=0.0) - diary.first_s
