"""Which snapshots are compared with which. The two of a pair never come from one tour."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from covey.bench.alignment.surveyor import Snapshot
from covey.bench.alignment.tours import Tour
from covey.core.geometry import Pose

GROWN_M2 = 15.0  # of known floor: a map of about one room

_BANDS = {"80-100%": 0.8, "60-80%": 0.6, "45-60%": 0.45, "30-45%": 0.3}  # and where each starts
_NO_OVERLAP = 0.01
_APART, _OTHER, _TWIN, _MIRRORED = "apart in one flat", "other flat", "refurnished", "mirrored"
_SLIGHT, _EARLY, _EARLY_STRANGER = "under 30%", "early, one flat", "early, unrelated"

OVERLAPPING, UNRELATED, MARGINAL = "overlapping", "unrelated", "marginal"
GROUPS = {
    OVERLAPPING: tuple(reversed(_BANDS)),
    UNRELATED: (_APART, _OTHER, _TWIN, _MIRRORED),
    MARGINAL: (_SLIGHT, _EARLY, _EARLY_STRANGER),
}

_Item = TypeVar("_Item")


class Flat(NamedTuple):
    tours: Sequence[Tour]
    twin: Tour  # of the same walls with other furniture, as on the next storey


@dataclass(frozen=True)
class Pair:
    kind: str
    flat: int
    ours: Snapshot
    theirs: Snapshot
    overlap: float | None = None  # None if they are not of one flat
    is_mirrored: bool = False  # theirs

    @property
    def truth(self) -> Pose | None:
        if self.overlap is None:
            return None
        return self.ours.own_from_scene @ self.theirs.own_from_scene.inverse()


def draw_pairs(flats: Sequence[Flat], count: int, seed: int) -> list[Pair]:
    """`count` of each group, spread evenly over its kinds and over the pairs of tours."""
    rng = np.random.default_rng([seed, *b"pairs"])
    by_tours: dict[str, dict[int, list[Pair]]] = defaultdict(lambda: defaultdict(list))
    for number, pairs in enumerate(_possible(flats)):
        for pair in pairs:
            by_tours[pair.kind][number].append(pair)

    def of_kind(kind: str) -> Iterator[Pair]:
        return _in_turn(_shuffled((_shuffled(each, rng) for each in by_tours[kind].values()), rng))

    return [
        pair
        for kinds in GROUPS.values()
        for pair in itertools.islice(_in_turn(map(of_kind, kinds)), count)
    ]


def _possible(flats: Sequence[Flat]) -> Iterator[list[Pair]]:
    """A list for each two tours."""
    for number, flat in enumerate(flats):
        for one, other in itertools.combinations(flat.tours, 2):
            yield [_of_one_flat(number, *two) for two in itertools.product(one, other)]
            yield _of_strangers(_MIRRORED, number, one, other)
        for tour in flat.tours:
            yield _of_strangers(_TWIN, number, tour, flat.twin)
            if len(flats) > 1:
                yield _of_strangers(_OTHER, number, tour, flats[number - 1].twin)


def _of_one_flat(flat: int, ours: Snapshot, theirs: Snapshot) -> Pair:
    overlap = ours.floor.overlap(theirs.floor)
    if _is_early(ours, theirs):
        kind = _EARLY
    elif overlap < _NO_OVERLAP:
        kind = _APART
    else:
        kind = next((band for band, least in _BANDS.items() if overlap >= least), _SLIGHT)
    return Pair(kind, flat, ours, theirs, overlap)


def _of_strangers(kind: str, flat: int, one: Tour, other: Tour) -> list[Pair]:
    return [
        Pair(_EARLY_STRANGER if _is_early(*two) else kind, flat, *two, None, kind == _MIRRORED)
        for two in itertools.product(one, other)
    ]


def _is_early(*snapshots: Snapshot) -> bool:
    return min(each.floor.area_m2 for each in snapshots) < GROWN_M2


def _shuffled(items: Iterable[_Item], rng: np.random.Generator) -> list[_Item]:
    listed = list(items)
    return [listed[index] for index in rng.permutation(len(listed)).tolist()]


def _in_turn(sources: Iterable[Iterable[Pair]]) -> Iterator[Pair]:
    """One from each, and round again, until all have run out."""
    return (pair for turn in itertools.zip_longest(*sources) for pair in turn if pair)
