"""Which of a goal's programs is in force, as a function of the board.

A correction takes the place of the first program. One that has failed on any robot is run by none.
"""

from typing import NamedTuple

from covey.coordination.board import Board
from covey.coordination.notes import Correction, Failure, Sighting
from covey.core.goals import Goal
from covey.language.command import Script, command_of


class Attempt(NamedTuple):
    script: Script
    is_correction: bool
    failure: Failure | None
    sighting: Sighting | None


def attempt_at(board: Board, goal: Goal) -> Attempt | None:
    """The latest, if the goal has a program."""
    command = command_of(goal)
    if not (command and (script := command.script)):
        return None
    correction = next((each for each in board.notes(Correction) if each.id == goal.id), None)
    this = goal.id, correction is not None
    return Attempt(
        Script(api=script.api, source=correction.source) if correction else script,
        correction is not None,
        next(
            (each for each in board.notes(Failure) if (each.id, each.of_correction) == this), None
        ),
        next(
            (each for each in board.notes(Sighting) if (each.id, each.of_correction) == this), None
        ),
    )


def script_of(board: Board, goal: Goal) -> Script | None:
    """The latest, whether or not it has failed."""
    attempt = attempt_at(board, goal)
    return attempt.script if attempt else None


def program_news(board: Board, goal: Goal) -> str:
    """For the operator, what has become of the goal's program. Empty if nothing has."""
    attempt = attempt_at(board, goal)
    if attempt and attempt.failure:
        return f"{failure_told(attempt.failure)} {sequel_told(goal)}"
    return "The LLM has corrected its program." if attempt and attempt.is_correction else ""


def failure_told(failure: Failure) -> str:
    program = "The corrected program" if failure.of_correction else "The program"
    outcome = "failed" if failure.is_error else "has no answer"
    return f"{program} {outcome} on {failure.robot}. {failure.reason}"


def sequel_told(goal: Goal) -> str:
    command = command_of(goal)
    if command and command.readings:
        return "The built-in parser takes over."
    return "The built-in parser cannot read the sentence, so no robot moves for it."
