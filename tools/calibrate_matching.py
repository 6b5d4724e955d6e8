"""Fit the weights in covey/perception/calibration.py, and report how well they hold.

    python -m tools.calibrate_matching CACHE_FOLDER [--houses N] [--write]

It uses only generated houses and the tuning part of the furniture. Each house is scored with
weights fitted on the others. Renderings and inference are kept in the folder, at about 0.5 GB a
house; empty it after changing the simulator or the models.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from covey.perception import calibration
from covey.perception.worker import run_job
from covey.sim.catalogue import labels
from tools.calibration.cache import CachedNetworks
from tools.calibration.fitting import fit, fit_thresholds
from tools.calibration.goals import trials_of
from tools.calibration.report import report
from tools.calibration.survey import FIRST_SEED, Survey, load_tour, survey


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--houses", type=int, default=6)
    parser.add_argument("--write", action="store_true", help="replace the weights in use")
    options = parser.parse_args()
    if options.houses < 2:
        parser.error("--houses must be 2 or more, since each is scored by a fit on the others")

    surveys = list(survey_houses(options.cache, options.houses))
    report(surveys)
    if options.write:
        write(surveys)


def survey_houses(cache: Path, houses: int) -> Iterator[Survey]:
    seeds = range(FIRST_SEED, FIRST_SEED + houses)
    run = partial(run_job, networks=CachedNetworks(cache))
    categories = {label.category for label in labels()}
    goals_only = [replace(load_tour(cache, seed), keyframes=[]) for seed in seeds]
    for seed in seeds:
        tour = load_tour(cache, seed)
        others = [other for other in goals_only if other.seed != seed]
        yield survey(tour, trials_of(tour, others, categories), run)
        print(f"House {seed}: {len(tour.keyframes)} keyframes", flush=True)


def write(surveys: list[Survey]) -> None:
    weights = fit([case for one in surveys for case in one.cases])
    thresholds = fit_thresholds([each for one in surveys for each in one.passes])
    Path(calibration.__file__).write_text(
        f'"""{calibration.__doc__}"""\n\n'
        f"WEIGHTS: dict[str, dict[str, float]] = {json.dumps(weights, indent=4)}\n\n"
        f"SINGLE_FRAME_THRESHOLDS = {json.dumps(thresholds)}\n"
    )


if __name__ == "__main__":
    main()
