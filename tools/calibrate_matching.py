"""Fit the weights in covey/perception/calibration.py, and report how well they hold.

    python -m tools.calibrate_matching CACHE_FOLDER [--houses N] [--write]

It uses only generated houses and the tuning part of the furniture. Each house is scored with
weights fitted on the others. Renderings and inference are kept in the folder, at about 1 GB a
house; empty it after changing the simulator, the models or the worker.
"""

import argparse
import itertools
import json
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np

from covey.core.goals import Goal, GoalKind
from covey.perception import calibration
from covey.sim.furnish import furnish
from covey.sim.furniture import load_library
from covey.sim.houses import generate_house
from covey.sim.library import Library
from tools.calibration.fitting import Outcome, fit, outcomes
from tools.calibration.survey import CachingWorker, Survey, cached, survey
from tools.calibration.tours import Tour, take_tour

_NEVER_THERE = ("canoe", "motorcycle", "giraffe", "anvil", "telescope", "lawn mower", "harp")
_FIRST_SEED = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--houses", type=int, default=4)
    parser.add_argument("--write", action="store_true", help="replace the weights in use")
    options = parser.parse_args()

    surveys = list(survey_houses(options.cache, options.houses))
    report(surveys)
    if options.write:
        Path(calibration.__file__).write_text(
            f'"""{calibration.__doc__}"""\n\nWEIGHTS: dict[str, dict[str, float]] = '
            f"{json.dumps(fit(surveys), indent=4)}\n"
        )


def survey_houses(cache: Path, houses: int) -> Iterator[Survey]:
    library = load_library().tuning_part()
    worker = CachingWorker(cache)
    names = [*sorted(library.categories), *_NEVER_THERE]
    borrowed = {}  # the house before's photos and descriptions, which are mostly absent here
    for seed in range(_FIRST_SEED, _FIRST_SEED + houses):
        tour = cached(cache / f"tour-{seed}", partial(_tour, library, seed))
        goals = {Goal(name, "category", name): None for name in names}
        result = survey(tour, goals | borrowed | dict(tour.singled_out), worker)
        borrowed = dict(tour.singled_out)
        print(f"House {seed}: {len(tour.frames)} frames, {dict(result.jobs)}", flush=True)
        yield result


def report(surveys: Sequence[Survey]) -> None:
    held_out = [
        outcome
        for one in surveys
        for outcome in outcomes(one, fit([other for other in surveys if other is not one]))
    ]
    print("\nkind: ranked first | at 0.5: right, wrong, absent | at 0.8: right, wrong, absent")
    for kind in get_args(GoalKind):
        _report_kind(kind, [outcome for outcome in held_out if outcome.kind == kind])
    print("\nleading candidate's probability: right")
    for low, high in itertools.pairwise((0, 0.1, 0.3, 0.5, 0.8, 1)):
        print(f"{low}-{high}: {_share([o.right for o in held_out if low < o.probability <= high])}")
    _report_objects(surveys)


def _report_kind(kind: str, held_out: list[Outcome]) -> None:
    present = [outcome for outcome in held_out if outcome.present]
    absent = [outcome for outcome in held_out if not outcome.present]
    columns = [_share([outcome.right for outcome in present])]
    for least in (0.5, 0.8):
        claims = [
            [o.checked and o.probability >= least for o in part] for part in (present, absent)
        ]
        right = np.array([outcome.right for outcome in present])
        columns.append(", ".join(map(_share, (right & claims[0], ~right & claims[0], claims[1]))))
    print(f"{kind}: {' | '.join(columns)}")


def _report_objects(surveys: Sequence[Survey]) -> None:
    listed, covered = 0, []
    for one in surveys:
        centres = np.array([known.box.center for known in one.things.listed()])
        listed += len(centres)
        covered += [
            true.box.grown(0.1).contains(centres).any() for true in one.objects if true.seen
        ]
    print(f"\n{listed} objects listed; true ones seen that have a listing: {_share(covered)}")


def _share(flags: Sequence[bool]) -> str:
    return f"{sum(flags)}/{len(flags)}"


def _tour(library: Library, seed: int) -> Tour:
    return take_tour(furnish(generate_house(seed), library, seed), seed)


if __name__ == "__main__":
    main()
