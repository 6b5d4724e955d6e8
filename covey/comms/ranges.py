"""Sets of sequence numbers, stored as runs, so that a million in a row cost two integers."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Self


@dataclass(frozen=True)
class Ranges:
    """`edges` alternate start and stop: (0, 3, 7, 8) is the set {0, 1, 2, 7}."""

    edges: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        if len(self.edges) % 2 or any(a >= b for a, b in pairwise(self.edges)):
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
        return self._combine(other, lambda mine, theirs: mine or theirs)

    def __and__(self, other: "Ranges") -> "Ranges":
        return self._combine(other, lambda mine, theirs: mine and theirs)

    def __sub__(self, other: "Ranges") -> "Ranges":
        return self._combine(other, lambda mine, theirs: mine and not theirs)

    def runs(self) -> list[tuple[int, int]]:
        return list(zip(self.edges[::2], self.edges[1::2], strict=True))

    def below(self, stop: int) -> "Ranges":
        return self & Ranges((-1, stop))

    def first_runs(self, count: int) -> "Ranges":
        """A subset of at most `count` runs."""
        return Ranges(self.edges[: 2 * count])

    def bridged(self, count: int) -> "Ranges":
        """A superset of at most `count` runs."""
        return Ranges(self.edges[:-1][: 2 * count - 1] + self.edges[-1:])

    def _combine(self, other: "Ranges", keep: Callable[[bool, bool], bool]) -> "Ranges":
        edges: list[int] = []
        for edge in sorted({*self.edges, *other.edges}):
            if keep(edge in self, edge in other) != (len(edges) % 2 == 1):
                edges.append(edge)
        return Ranges(tuple(edges))
