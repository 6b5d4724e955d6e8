"""What a robot shows a program of the team's memory: the likely things, and their looks."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats
from covey.core.geometry import Box, Pose
from covey.language.programs.objects import NamedSets, Objects
from covey.language.seeking.inventory import LIKELY
from covey.language.setting import Item, Setting
from covey.perception.perceiver import Candidate, KnownObject

SURE_ENOUGH = 0.7

_ONE_OBJECT = 0.25  # of the smaller box, for two of one name. Chairs in a row hardly overlap.
_DOUBTFUL_FIT = 0.75  # so that sure things come first
_LOOK_HOLDS = 0.3  # of the thing's own probability


class Stock(NamedTuple):
    """A thing's label is the first name that it answers to. The rest are known by their own."""

    setting: Setting
    kinds: Mapping[str, Mapping[int, float]]  # by name, then by row
    looks: Mapping[str, Mapping[int, float]]  # by word, likewise

    def objects(self) -> Objects:
        return Objects(self.setting, _Evidence(self))


def take_stock(
    vantage: Pose,
    named: Mapping[str, Sequence[Candidate]],
    with_looks: Mapping[tuple[str, str], Sequence[Candidate]],
    listed: Sequence[KnownObject],
) -> Stock:
    items: list[Item] = []

    def row_of(box: Box, label: str) -> int:
        is_same = (
            item.box == box or (item.label == label and is_one(item.box, box)) for item in items
        )
        if (row := next((n for n, same in enumerate(is_same) if same), len(items))) == len(items):
            items.append(Item(f"o{row + 1}", label, box))
        return row

    kinds: dict[str, dict[int, float]] = {name: {} for name in named}
    chances: dict[int, float] = {}
    for name, candidates in named.items():
        for each in (each for each in candidates if each.probability >= LIKELY):
            fit = 1.0 if each.probability >= SURE_ENOUGH else _DOUBTFUL_FIT
            kinds[name].setdefault(row := row_of(each.box, name), fit)
            chances.setdefault(row, each.probability)
    for known in listed:
        if not any(
            is_one(known.box, items[row].box) for row in chances if items[row].label == known.label
        ):
            row_of(known.box, known.label)

    looks: dict[str, dict[int, float]] = {}
    for (label, word), candidates in with_looks.items():
        with_it = {each.box: each.probability for each in candidates}
        for row, item in enumerate(items):
            if item.label == label:
                share = min(with_it.get(item.box, 0.0) / chances.get(row, 1.0), 1.0)
                chance = np.interp(share, (0, _LOOK_HOLDS, 1), (0, 0.5, 1))
                looks.setdefault(word, {})[row] = round(float(chance), 2)
    return Stock(Setting(vantage, tuple(items)), kinds, looks)


def is_one(one: Box, other: Box) -> bool:
    return one.grown(0.05).overlap(other.grown(0.05)) > _ONE_OBJECT


class _Evidence(NamedSets):
    def __init__(self, stock: Stock) -> None:
        super().__init__(stock.setting.items)
        self._stock = stock

    def is_called(self, name: str) -> Floats:
        return self._by_row(self._stock.kinds.get(name, {}), 0.0)

    def has_look(self, word: str) -> Floats:
        return self._by_row(self._stock.looks.get(word, {}), np.nan)

    def _by_row(self, chances: Mapping[int, float], otherwise: float) -> Floats:
        rows = range(len(self._stock.setting.items))
        return np.array([chances.get(row, otherwise) for row in rows], float)
