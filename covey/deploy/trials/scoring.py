"""SR and SPL of a stored run, by the referee's rules, from true positions and its own map."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from covey.coordination.places import arrival
from covey.core.arrays import Ints
from covey.core.errors import InputError
from covey.core.geometry import Box
from covey.core.goals import Goal
from covey.deploy.overview import Card
from covey.deploy.rules.places import Places
from covey.deploy.rules.scores import (
    ARRIVED_M,
    MAX_GOALS,
    SUCCESS_M,
    Verdict,
    best_longest_route_m,
    nearest_places,
    path_to_view_m,
)
from covey.deploy.trials.account import CANCELLED, Account
from covey.deploy.trials.collecting import Holding, holdings, read_label
from covey.deploy.trials.ground import Ground
from covey.deploy.trials.picture import card_of
from covey.deploy.trials.targets import targets_of
from covey.deploy.trials.truth import read_truth
from covey.team.archive import read_archive

ASSUMPTIONS = (
    "Claims and distances are by the robots' own odometry.",
    "Shortest paths keep to floor that the team mapped, and a thing's box stands for its shape.",
)


class _Stop(NamedTuple):
    place: int
    beyond_m: float = 0.0  # the least that is left to go from there, over floor that is not mapped


@dataclass(frozen=True)
class GoalScore:
    card: Card
    from_viewpoint_m: float = math.inf  # the claim's pose, by path
    object_error_m: float = (
        math.inf
    )  # from the claimed centre to the nearest true one, on the floor


@dataclass(frozen=True)
class Score:
    account: Account
    holdings: Mapping[str, Holding]
    goals: Sequence[GoalScore]
    verdict: Verdict
    assumptions: Sequence[str]
    doubts: Sequence[str]  # for which the figures may be wrong


def score(run: Path, truth: Path, frame: str | None) -> Score:
    rows, stored = read_truth(truth), read_archive(run)
    account = Account(stored.team, stored.records, stored.frame)
    goals = [goal for goal in account.goals if account.status(goal) != CANCELLED]
    starts = [start for robot in account.journeys if (start := account.start(robot))]
    if not (goals and starts):
        lacking = "no robot's start" if goals else "no goal that was not cancelled"
        if starts and account.left_out:
            raise InputError(f"{run} holds {lacking}. {account.left_out} Give each as a goal.")
        raise InputError(
            f"{run} holds {lacking}, so there is nothing to score. Check the trial's name, or add "
            "more robots' data with `covey collect`."
        )
    targets, ground = targets_of(rows, account, frame), Ground(account)
    places = ground.places

    @cache
    def viewpoints(box: Box) -> list[int]:
        """A place's box is flat."""
        return list((ground.viewpoints(box) if box.size[2] else _stands(box, places)).tolist())

    def stop_at(box: Box) -> _Stop:
        if viewpoints(box):
            return _Stop(viewpoints(box)[0])
        place, gap_m = places.nearest(box.xy)
        return _Stop(place, max(gap_m - math.hypot(*box.size[:2]) / 2 - SUCCESS_M, 0.0))

    boxes = [targets.boxes[goal.id] for goal in goals]
    scores = [
        _judge(account, goal, own, [place for box in own for place in viewpoints(box)], places)
        for goal, own in zip(goals, boxes, strict=True)
    ]
    d_star_m = _d_star_m(
        places,
        [_Stop(places.nearest(start.xy)[0]) for start in starts],
        [[stop_at(box) for box in own] for own in boxes],
    )
    found = {each.card.goal.id: bool(each.card.found) for each in scores}
    verdict = Verdict.of(found, d_star_m, [each.path_m for each in account.journeys.values()])
    label = read_label(run if run.is_dir() else run.parent)
    held = holdings(account, label)
    unseen = [g for g, own in zip(goals, boxes, strict=True) if not all(map(viewpoints, own))]
    doubts = list(_doubts(account, held, unseen, verdict))
    if label and label.trial_id and not label.is_over:
        doubts.append("The trial had not ended when it was collected.")
    return Score(account, held, scores, verdict, [*ASSUMPTIONS, *targets.assumed], doubts)


def _judge(
    account: Account, goal: Goal, boxes: Sequence[Box], viewpoints: Sequence[int], places: Places
) -> GoalScore:
    card = replace(card_of(account, goal), found=False, targets=boxes)
    if goal.kind == "place":
        card = replace(card, places=[box.xy for box in boxes])
    if (claim := card.claim) is None:
        return GoalScore(replace(card, summary="not found" if boxes else "absent, and not claimed"))
    if not (boxes and card.is_placed):
        why = "in a frame that is not aligned" if boxes else "though it is absent"
        return GoalScore(replace(card, summary=f"claimed by {claim.robot} {why}"))
    off_m = path_to_view_m(places, claim.made_at.xy, viewpoints)
    error_m = min(math.dist(claim.box.xy, box.xy) for box in boxes)
    if goal.kind == "place":
        found = off_m <= ARRIVED_M
        summary = arrival(claim) if found else f"claimed by {claim.robot}, {off_m:.1f} m from there"
    elif found := off_m <= SUCCESS_M:
        summary = f"found by {claim.robot}"
    else:
        where = f"{off_m:.1f} m from a viewpoint" if math.isfinite(off_m) else "out of its sight"
        summary = f"claimed by {claim.robot} {where}"
    return GoalScore(replace(card, found=found, summary=summary), off_m, error_m)


def _stands(place: Box, places: Places) -> Ints:
    """The mapped floor in it or nearest to it, from its middle outward."""
    offsets_m = np.abs(places.xy - place.xy)
    outside_m = np.linalg.norm((offsets_m - np.divide(place.size[:2], 2)).clip(min=0), axis=1)
    stands = nearest_places(outside_m)
    return stands[np.argsort(np.linalg.norm(offsets_m[stands], axis=1))]


def _d_star_m(places: Places, starts: Sequence[_Stop], stops: Sequence[Sequence[_Stop]]) -> float:
    """Robots may have mapped parts that do not join. Between those, the way is a straight line."""
    from_place = cache(places.distances_m)

    def distance_m(_: None, one: _Stop, other: _Stop) -> float:
        if not math.isfinite(path_m := float(from_place(one.place)[other.place])):
            path_m = math.dist(places.xy[one.place], places.xy[other.place])
        return one.beyond_m + path_m + other.beyond_m

    return best_longest_route_m([(None, start) for start in starts], {None: stops}, distance_m)


def _doubts(
    account: Account, held: Mapping[str, Holding], unseen: Sequence[Goal], verdict: Verdict
) -> Iterator[str]:
    for robot, holding in held.items():
        if holding.data != "whole":
            yield f"{robot}'s data are {holding.data}, so a claim or the longest path may be too."
        if holding.data != "missing" and not account.start(robot):
            yield f"{robot}'s start is not aligned with the map, so d* is for a team without it."
    if account.left_out:
        yield f"{account.left_out} Driving for them counts in the paths, and so lowers SPL."
    for goal in unseen:
        yield (
            f"No mapped floor has a view of a {goal.title}, so d* goes on to it in a straight "
            "line. Check its position and frame."
        )
    if math.isnan(verdict.spl):
        yield f"SPL needs the best routes, which can be found for at most {MAX_GOALS} goals."
