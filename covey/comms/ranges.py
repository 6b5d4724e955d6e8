"""Sets of sequence numbers, stored as runs, so that a million in a row cost two integers."""

import operator
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True, slots=True)
class Ranges:
    """`edges` alternate start and stop: (0, 3, 7, 8) is the set {0, 1, 2, 7}."""

    edges: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        if len(self.edges) % 2 or any(map(operator.ge, self.edges, self.edges[1:])):
            raise ValueError("The edges of ranges must rise, and come in pairs.")

    @classmethod
    def of(cls, numbers: Iterable[int]) -> Self:
        members = set(numbers)
        return cls(tuple(sorted(members ^ {number + 1 for number in members})))

    def __bool__(self) -> bool:
        return bool(self.edges)

    def __contains__(self, number: int) -> bool:
        return bisect_right(self.edges, number) % 2 == 1

    def __or__(self, other: "Ranges") -> "Ranges":
        if not self.edges or not other.edges:
            return self or other
        if self.edges[-1] == other.edges[0]:  # as it is for each record that comes in its turn
            return Ranges(self.edges[:-1] + other.edges[1:])
        return self._combine(other, operator.or_)

    def __and__(self, other: "Ranges") -> "Ranges":
        if self._lies_in_one_run(other):
            return self
        return self._combine(other, operator.and_)

    def __sub__(self, other: "Ranges") -> "Ranges":
        if self._lies_in_one_run(other):
            return NOTHING
        if not other.edges:
            return self
        return self._combine(other, lambda mine, theirs: mine and not theirs)

    def runs(self) -> list[tuple[int, int]]:
        return list(zip(self.edges[::2], self.edges[1::2], strict=True))

    def below(self, stop: int) -> "Ranges":
        return self & Ranges((-1, stop)) if self.edges and self.edges[-1] > stop else self

    def first_runs(self, count: int) -> "Ranges":
        """A subset of at most `count` runs."""
        return Ranges(self.edges[: 2 * count]) if len(self.edges) > 2 * count else self

    def bridged(self, count: int) -> "Ranges":
        """A superset of at most `count` runs."""
        return Ranges(self.edges[:-1][: 2 * count - 1] + self.edges[-1:])

    def _lies_in_one_run(self, other: "Ranges") -> bool:
        """The usual case on a sound link, which needs no walk along the edges."""
        mine, theirs = self.edges, other.edges
        return not mine or (len(theirs) == 2 and theirs[0] <= mine[0] and mine[-1] <= theirs[1])

    def _combine(self, other: "Ranges", keep: Callable[[int, int], int]) -> "Ranges":
        mine, theirs = self.edges, other.edges
        edges: list[int] = []
        for edge in sorted({*mine, *theirs}):
            if keep(bisect_right(mine, edge) % 2, bisect_right(theirs, edge) % 2) != len(edges) % 2:
                edges.append(edge)
        return Ranges(tuple(edges))


NOTHING = Ranges()
