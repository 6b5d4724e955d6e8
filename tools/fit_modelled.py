"""Fit the table of `--perception modelled`, and report how far it is from the real models.

    python -m tools.fit_modelled CACHE_FOLDER [--houses N] [--write]

It uses the tours and the cache of `tools.calibrate_matching`: generated houses, and the tuning part
of the furniture. In the report each half of the houses is played with a table fitted on the other
half. `--write` replaces the table in use with one fitted on all of them.
"""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from covey.models.networks import Networks
from covey.sim.catalogue import labels
from covey.sim.modelled.table import SHIPPED, Table, save_table
from tools.calibration.cache import CachedNetworks
from tools.calibration.goals import trials_of
from tools.calibration.survey import FIRST_SEED, load_tour
from tools.modelling.fitting import fit_table
from tools.modelling.houses import House, record_house
from tools.modelling.photo_likeness import with_photos_matched
from tools.modelling.rates import modelled_tally, rates, real_tally, with_rates_matched
from tools.modelling.verdicts import modelled_survey, verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--houses", type=int, default=6)
    parser.add_argument("--write", action="store_true", help="replace the table in use")
    options = parser.parse_args()
    if options.houses < 4:
        parser.error("--houses must be 4 or more, since a table needs two to be fitted on")

    networks = CachedNetworks(options.cache)
    houses = list(record_houses(options.cache, options.houses, networks))
    report(houses, networks)
    if options.write:
        save_table(fit(houses, networks), SHIPPED)


def record_houses(cache: Path, houses: int, networks: Networks) -> Iterator[House]:
    seeds = range(FIRST_SEED, FIRST_SEED + houses)
    categories = {label.category for label in labels()}
    goals_only = [replace(load_tour(cache, seed), keyframes=[]) for seed in seeds]
    for seed in seeds:
        tour, others = load_tour(cache, seed), [one for one in goals_only if one.seed != seed]
        yield record_house(tour, trials_of(tour, others, categories), networks)


def fit(houses: Sequence[House], networks: Networks) -> Table:
    return with_photos_matched(with_rates_matched(fit_table(houses, networks), houses), houses)


def report(houses: Sequence[House], networks: Networks) -> None:
    tables = [fit(houses[1::2], networks), fit(houses[::2], networks)]
    played = [(house, tables[number % 2]) for number, house in enumerate(houses)]
    _print("Detection", rates(real_tally(houses)), rates(modelled_tally(played)))
    _print(
        "Goals (present, absent): % first / right / wrong / absent accepted",
        verdicts([house.survey for house in houses]),
        verdicts([modelled_survey(house, houses, table) for house, table in played]),
    )


def _print(
    title: str, real: Iterable[tuple[str, str]], modelled: Iterable[tuple[str, str]]
) -> None:
    print(f"\n| {title} | Real | Modelled |\n|---|---|---|")
    for (name, theirs), (_, ours) in zip(real, modelled, strict=True):
        print(f"| {name} | {theirs} | {ours} |", flush=True)


if __name__ == "__main__":
    main()
