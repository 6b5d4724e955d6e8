"""Adding goals to a live team's board, and overruling what is on it."""

import secrets
import time
from collections.abc import Collection
from dataclasses import asdict

import numpy as np

from covey.coordination.notes import Cancellation, Claim, GoalNote, PlanNote, Rejection
from covey.core.errors import CoveyError, InputError, suggest
from covey.core.goals import Goal
from covey.language.command import command_of
from covey.language.orders import check_unaddressed
from covey.team.orders import check_mission, check_names, roster
from covey.team.visit import Visit

_IDS_A_SECOND = 36**6


def new_goal_id() -> str:
    """Later ones sort later. Two of the same second are alike once in two billion."""
    number = int(time.time()) * _IDS_A_SECOND + secrets.randbelow(_IDS_A_SECOND)
    return f"g{np.base_repr(number, 36).lower()}"


async def add(visit: Visit, goal: Goal | PlanNote) -> None:
    """Return once a robot holds it. Otherwise it is not left to start with nobody knowing."""
    if not await visit.until(lambda: bool(visit.intents().keys() & visit.in_reach())):
        raise CoveyError(f"The goal was not added. {visit.nobody_answered()}")
    await check_mission(visit)
    if isinstance(goal, Goal) and (command := command_of(goal)) and command.robot:
        check_names(visit, [command.robot])
    if not (isinstance(goal, Goal) and goal.photo):
        check_unaddressed(goal.text, roster(visit))
    if (mission := visit.knowledge.mission).end:
        raise InputError(
            f"The trial {mission.name!r} has ended, so no robot would take the goal up. Begin "
            "another with `covey trial start`."
        )
    try:
        await visit.post(goal if isinstance(goal, PlanNote) else GoalNote(**asdict(goal)))
    except BaseException as error:  # such as Ctrl-C
        visit.tell(Cancellation(id=goal.id))
        visit.exchange()
        if not isinstance(error, CoveyError):
            raise
        raise CoveyError(
            f"No robot confirmed the goal within {visit.timeout_s:g} s, so it has been withdrawn. "
            f"Move closer to one, see that `covey goal list` does not have {goal.id} open, and add "
            "it again."
        ) from None


async def cancel(visit: Visit, goal_id: str) -> None:
    board = visit.knowledge.board
    check_goal(goal_id, [goal.id for goal in board.all_goals])
    if goal_id not in {note.id for note in board.notes(GoalNote)}:
        raise InputError(
            f"The goal {goal_id!r} is a step of a mission. Cancel that with `covey mission cancel`."
        )
    await visit.post(Cancellation(id=goal_id))


async def reject(visit: Visit, given: str) -> str:
    """A claim by its id, or the one that stands by its goal's. It returns the goal's id."""
    board = visit.knowledge.board
    if not (claim := next((each for each in board.notes(Claim) if each.id == given), None)):
        check_goal(given, [goal.id for goal in board.all_goals])
        if not (claim := board.standing(given)):
            raise InputError(f"The goal {given!r} has no claim to reject. Wait until it has one.")
    await visit.post(Rejection(id=claim.id))
    return claim.goal_id


def check_goal(goal_id: str, known: Collection[str]) -> None:
    if not isinstance(goal_id, str):
        raise InputError(f"A {type(goal_id).__name__} does not name a goal. Give the goal's id.")
    if goal_id not in known:
        remedy = suggest(goal_id, known) if known else "It has none in this trial."
        raise InputError(f"The team knows no goal {goal_id!r}. {remedy}")
