"""Tour the flats, pair the maps, align each pair, and count."""

import math
import statistics
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from rich.console import Console
from rich.progress import track

from covey.bench.alignment.pairs import GROUPS, OVERLAPPING, Flat, Pair, draw_pairs
from covey.bench.alignment.surveyor import mirrored
from covey.bench.alignment.tours import draw_tours
from covey.bench.provenance import json_header
from covey.bench.search.drawn import Rules, drawn_selection
from covey.bench.search.sources import Source, library_of
from covey.mapping.alignment import align, check_open3d
from covey.sim.furnish import furnish
from covey.sim.perceptions import MODELLED

RIGHT_M, RIGHT_RAD = 0.15, math.radians(2)
WRONG_M, WRONG_RAD = 0.5, math.radians(5)

_PAIRS_A_FLAT = 8
_MOST_FLATS = 40
_TOURS_A_FLAT = 4


@dataclass(frozen=True)
class Outcome:
    """The errors are at the centre of the peer's floor. Maps of two flats have none."""

    kind: str
    flat: int
    overlap: float | None
    accepted: bool
    error_m: float | None
    error_rad: float | None
    cpu_s: float

    def is_within(self, most_m: float, most_rad: float) -> bool:
        if self.error_m is None or self.error_rad is None:
            return False
        return self.error_m < most_m and self.error_rad < most_rad


@dataclass(frozen=True)
class Tally:
    pairs: int
    accepted: int
    right: int
    wrong: int

    @classmethod
    def of(cls, outcomes: Sequence[Outcome], *kinds: str) -> Self:
        chosen = [each for each in outcomes if each.kind in kinds]
        accepted = [each for each in chosen if each.accepted]
        right = sum(each.is_within(RIGHT_M, RIGHT_RAD) for each in accepted)
        wrong = sum(not each.is_within(WRONG_M, WRONG_RAD) for each in accepted)
        return cls(len(chosen), len(accepted), right, wrong)


@dataclass(frozen=True)
class Summary:
    rules: Rules
    scenes: Path | None
    flats: int
    outcomes: Sequence[Outcome]

    @property
    def tours(self) -> int:
        return self.flats * (_TOURS_A_FLAT + 1)

    def tally(self, *kinds: str) -> Tally:
        return Tally.of(self.outcomes, *kinds)

    def as_json(self) -> dict[str, object]:
        overlapping = self.tally(*GROUPS[OVERLAPPING])
        cpu_s = [each.cpu_s for each in self.outcomes]
        return {
            **json_header(),
            "perception": MODELLED,
            "seed": self.rules.seed,
            "split": self.rules.split,
            "furniture": self.rules.furniture,
            "scenes": self.scenes and str(self.scenes),
            "flats": self.flats,
            "tours": self.tours,
            "right_share": overlapping.right / overlapping.pairs if overlapping.pairs else None,
            "wrong": sum(self.tally(*kinds).wrong for kinds in GROUPS.values()),
            "cpu_s": {"median": statistics.median(cpu_s), "most": max(cpu_s)},
            "groups": {group: asdict(self.tally(*kinds)) for group, kinds in GROUPS.items()},
            "kinds": {kind: asdict(self.tally(kind)) for each in GROUPS.values() for kind in each},
            "pairs": [asdict(each) for each in self.outcomes],
        }


def run_benchmark(rules: Rules, pairs: int, scenes: Path | None) -> Summary:
    count = min(math.ceil(pairs / _PAIRS_A_FLAT), _MOST_FLATS)
    sources, console = drawn_selection(rules, count, scenes).sources, Console(stderr=True)
    check_open3d()
    flats = [_toured(each, rules) for each in track(sources, "Mapping", console=console)]
    drawn = draw_pairs(flats, pairs, rules.seed)
    outcomes = [judged(pair) for pair in track(drawn, "Aligning", console=console)]
    return Summary(rules, scenes, count, outcomes)


def judged(pair: Pair) -> Outcome:
    ours, theirs, truth = pair.ours.survey(), pair.theirs.survey(), pair.truth
    theirs = mirrored(theirs) if pair.is_mirrored else theirs
    began_s = time.process_time()
    fit = align(ours, theirs)
    cpu_s = time.process_time() - began_s
    centre = pair.theirs.floor.centre
    off_m, off_rad = fit.ours_from_theirs.gap_to(truth, centre) if fit and truth else (None, None)
    return Outcome(pair.kind, pair.flat, pair.overlap, fit is not None, off_m, off_rad, cpu_s)


def _toured(source: Source, rules: Rules) -> Flat:
    staged = source.stage()
    twin = furnish(staged.scene.plan, library_of(rules.furniture), 2 * staged.seed)
    tours = draw_tours(staged.scene, _TOURS_A_FLAT, staged.seed)
    return Flat(tours, *draw_tours(twin, 1, 2 * staged.seed))
