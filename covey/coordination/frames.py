"""How the team's frames lie in each other: a pure function of alignments and rulings.

- For a pair of frames, the ruling of highest revision counts, unless it is lifted. Failing that,
  the alignment that was made from the most map counts.
- Pairs join frames into trees, rulings first and then the largest overlaps. A pair whose frames
  are joined already is passed over, so every robot takes the same chain between two frames.
- No alignment may join two frames that a ruling keeps apart, even through a third.
"""

from collections.abc import Iterable
from typing import Any

from covey.coordination.notes import Alignment, FramePair, Ruling
from covey.core.geometry import IDENTITY, Pose

_AGREE_M, _AGREE_RAD = 0.1, 0.02  # as closely as a transform can be measured by hand

Pair = tuple[str, str]
Tree = dict[str, Pose]  # each frame's pose in a common one


class Frames:
    """Of notes that tie, the later counts, so give them in the same order on every robot."""

    def __init__(self, alignments: Iterable[Alignment], rulings: Iterable[Ruling]) -> None:
        self.alignments = {_pair(a): a for a in sorted(alignments, key=lambda a: a.evidence)}
        self.rulings = {_pair(r): r for r in sorted(rulings, key=lambda r: r.revision)}
        self._trees: dict[str, Tree] = {}

        in_force = [ruling for _, ruling in sorted(self.rulings.items()) if not ruling.lifted]
        apart = [set(_pair(ruling)) for ruling in in_force if ruling.first_from_second is None]
        for ruling in in_force:
            self._join(ruling)
        for note in sorted(self.alignments.values(), key=lambda a: (-a.overlap_m2, _pair(a))):
            first, second = self._tree(note.first).keys(), self._tree(note.second).keys()
            if not any(first & pair and second & pair for pair in apart):
                self._join(note)

    def placements(self, frame: str) -> dict[str, Pose]:
        """`frame_from_other` for itself, and for every other frame that a chain leads to."""
        tree = self._tree(frame)
        frame_from_root = tree[frame].inverse()
        return {other: frame_from_root @ pose for other, pose in tree.items()} | {frame: IDENTITY}

    def broken_rulings(self) -> list[Ruling]:
        """Those in force that other rulings overrule, by joining their frames in another way."""
        return [r for r in self.rulings.values() if not r.lifted and not self._holds(r)]

    def is_ruled(self, one: str, other: str) -> bool:
        ruling = self.rulings.get(pair_of(one, other))
        return ruling is not None and not ruling.lifted

    def ruling(
        self, one: str, other: str, one_from_other: Pose | None, lifted: bool = False
    ) -> Ruling:
        """A ruling that supersedes any on this pair."""
        last = self.rulings.get(pair_of(one, other))
        revision = last.revision + 1 if last else 0
        return Ruling(**_fields(one, other, one_from_other), revision=revision, lifted=lifted)

    def _holds(self, ruling: Ruling) -> bool:
        placed = self.placements(ruling.first).get(ruling.second)
        if placed is None or ruling.first_from_second is None:
            return placed is None
        off_m, off_rad = placed.gap_to(Pose(*ruling.first_from_second))
        return off_m < _AGREE_M and off_rad < _AGREE_RAD

    def _tree(self, frame: str) -> Tree:
        return self._trees.get(frame, {frame: IDENTITY})

    def _join(self, note: FramePair) -> None:
        first, second = self._tree(note.first), self._tree(note.second)
        if note.first_from_second is None or note.second in first:
            return
        shift = first[note.first] @ Pose(*note.first_from_second) @ second[note.second].inverse()
        joined = first | {frame: shift @ pose for frame, pose in second.items()}
        self._trees |= dict.fromkeys(joined, joined)


def alignment(
    one: str, other: str, one_from_other: Pose | None, evidence: int, overlap_m2: float
) -> Alignment:
    fields = _fields(one, other, one_from_other)
    return Alignment(**fields, evidence=evidence, overlap_m2=overlap_m2)


def pair_of(one: str, other: str) -> Pair:
    return min(one, other), max(one, other)


def _pair(note: FramePair) -> Pair:
    return pair_of(note.first, note.second)


def _fields(one: str, other: str, one_from_other: Pose | None) -> dict[str, Any]:
    first, second = pair_of(one, other)
    pose = one_from_other and (one_from_other if first == one else one_from_other.inverse())
    return {"id": f"{first} {second}", "first": first, "second": second, "first_from_second": pose}
