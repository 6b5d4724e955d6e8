"""How goals fare on a tour, with the real models or the stand-in."""

from collections.abc import Iterator, Sequence
from typing import get_args

import numpy as np

from covey.core.arrays import Mask
from covey.core.goals import GoalKind
from covey.perception.calibration import SINGLE_FRAME_THRESHOLDS, WEIGHTS
from covey.sim.modelled.table import Table
from tools.calibration.fitting import first_pass, outcome
from tools.calibration.survey import Survey, survey
from tools.modelling.houses import House
from tools.modelling.rates import stand_in_for

_ACCEPTED = 0.6


def modelled_survey(house: House, houses: Sequence[House], table: Table) -> Survey:
    """`houses` are all those that its photo goals may come from."""
    subjects = {
        jpeg: one.tour.objects[index] for one in houses for index, jpeg in one.tour.photos.items()
    }
    goals = (trial.goal for trial in house.trials)
    photographed = {goal.id: subjects[goal.photo] for goal in goals if goal.photo}
    stand_in = stand_in_for(house.tour, table, house.tour.seed, photographed)
    return survey(house.tour, house.trials, stand_in.run)


def verdicts(surveys: Sequence[Survey]) -> Iterator[tuple[str, str]]:
    cases = [case for one in surveys for case in one.cases if case.stage == "examined"]
    outcomes = [outcome(case, WEIGHTS) for case in cases]
    for kind in get_args(GoalKind):
        ours = [one for one in outcomes if one.case.trial.goal.kind == kind]
        present = np.array([bool(one.case.trial.targets) for one in ours])
        right = np.array([one.right for one in ours])
        accepted = np.array([one.checked and one.probability >= _ACCEPTED for one in ours])
        name = f"{kind} ({present.sum()}, {(~present).sum()})"
        yield f"{name}, pooled", _shares(present, right, accepted, right[present])

        passes = [each for one in surveys for each in one.passes if each.trial.goal.kind == kind]
        firsts = [first_pass(each, SINGLE_FRAME_THRESHOLDS[kind]) for each in passes]
        right, accepted = np.array([(first is True, first is not None) for first in firsts]).T
        highest = np.array([each.placed[-1] for each in passes])
        yield f"{name}, single frame", _shares(present, right, accepted, highest[present])


def _shares(present: Mask, right: Mask, accepted: Mask, ranked_first: Mask) -> str:
    """Ranked first, accepted and right, accepted and wrong, and absent yet accepted."""
    flags = ranked_first, (accepted & right)[present], (accepted & ~right)[present]
    return " / ".join(f"{100 * each.mean():.0f}" for each in (*flags, accepted[~present]))
