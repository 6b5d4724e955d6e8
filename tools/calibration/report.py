"""Prints how matching does on each house, with weights that were fitted on the others."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from tools.calibration.fitting import Outcome, first_pass, fit, fit_thresholds, outcome
from tools.calibration.goals import SORTS
from tools.calibration.survey import Survey

_THRESHOLDS = (0.5, 0.6, 0.8)


def report(surveys: Sequence[Survey]) -> None:
    outcomes = held_out(surveys)
    for stage in ("toured", "examined"):
        print(f"\n{stage}: first, checks a goal | right, wrong, absent claimed at {_THRESHOLDS}")
        for sort in SORTS:
            ours = [o for o in outcomes if (o.case.stage, o.case.trial.sort) == (stage, sort)]
            print(f"{sort}: {_claims(ours)}")
    print("\nleading candidate's probability, at all stages: right")
    for low, high in itertools.pairwise((0, 0.1, 0.3, 0.5, 0.65, 0.8, 0.9, 1)):
        print(f"{low}-{high}: {_share(o.right for o in outcomes if low < o.probability <= high)}")
    _report_hope([each for each in outcomes if each.case.stage == "toured"])
    _report_single_frame(surveys)
    listed, seen = (sum(getattr(one, count) for one in surveys) for count in ("listed", "seen"))
    print(f"\n{listed} objects were listed after the drives, for {seen} that were seen")


def held_out(surveys: Sequence[Survey]) -> list[Outcome]:
    outcomes = []
    for one in surveys:
        weights = fit([case for other in surveys if other is not one for case in other.cases])
        outcomes += [outcome(case, weights) for case in one.cases]
    return outcomes


def _claims(outcomes: list[Outcome]) -> str:
    present = [each for each in outcomes if each.case.trial.targets]
    absent = [each for each in outcomes if not each.case.trial.targets]
    checks = np.mean([each.checks for each in outcomes])
    columns = [f"{_share(each.right for each in present)}, {checks:.1f}"]
    for least in _THRESHOLDS:
        claimed = np.array([each.checked and each.probability >= least for each in present])
        right = np.array([each.right for each in present])
        falsely = (each.checked and each.probability >= least for each in absent)
        columns.append(", ".join(map(_share, (claimed & right, claimed & ~right, falsely))))
    return " | ".join(columns)


def _report_hope(outcomes: list[Outcome]) -> None:
    print("\nhope of a suspect, where none is likely enough to claim: right")
    doubtful = [each for each in outcomes if each.probability < _THRESHOLDS[0]]
    hopes = np.concatenate([each.hopes for each in doubtful])
    placed = np.concatenate([each.case.placed for each in doubtful])
    for low, high in itertools.pairwise((0.05, 0.12, 0.25, 0.35, 0.5, 1)):
        print(f"{low}-{high}: {_share(placed[(low < hopes) & (hopes <= high)])}")


def _report_single_frame(surveys: Sequence[Survey]) -> None:
    passes = [each for one in surveys for each in one.passes]
    thresholds = fit_thresholds(passes)
    print(f"\nsingle frame at {thresholds}, fitted on all houses: right, wrong, absent claimed")
    for sort in SORTS:
        present, absent = (
            [
                first_pass(each, thresholds[each.trial.goal.kind])
                for each in passes
                if each.trial.sort == sort and bool(each.trial.targets) == is_present
            ]
            for is_present in (True, False)
        )
        columns = (
            (verdict is True for verdict in present),
            (verdict is False for verdict in present),
            (verdict is not None for verdict in absent),
        )
        print(f"{sort}: {', '.join(map(_share, columns))}")


def _share(flags: Iterable[bool]) -> str:
    listed = list(flags)
    return f"{sum(listed)}/{len(listed)}"
