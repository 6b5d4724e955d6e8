"""The goal board as an operator sees it.

The board says which claim stands. Whether the search is over is for the robots to say, each goal
by its id, so a robot that has not heard of a goal cannot be taken to have given up on it.
"""

from collections.abc import Sequence, Set

from covey.coordination import search
from covey.coordination.board import Board
from covey.coordination.claims import SURE
from covey.coordination.notes import Cancellation, Claim
from covey.core.goals import Goal
from covey.language.command import command_of
from covey.language.understanding import understood
from covey.team.robot_states import Member
from covey.team.snapshot import ClaimState, GoalState, GoalStatus, RobotState

_Said = search.GoalStatus


def goal_states(
    board: Board, members: Sequence[Member], robots: Sequence[RobotState]
) -> tuple[GoalState, ...]:
    """`robots` are the states of the `members`."""
    cancelled = {note.id for note in board.notes(Cancellation)}
    is_heard = any(member.intent for member in members)  # or else this is a stored run
    able = [robot for robot in robots if robot.is_live or not is_heard]
    states = []
    for goal in board.all_goals:
        claim = board.standing(goal_id := goal.id)
        status = "cancelled" if goal_id in cancelled else _status(goal_id, claim, members)
        status = "found" if board.is_done_step(goal_id) else status
        is_open = status in ("searching", "claimed")
        on_it = [robot for robot in able if is_open and robot.goal_id == goal_id]
        reasons = " ".join(f"{robot.name}: {robot.why}" for robot in on_it if robot.why)
        states.append(
            GoalState(
                id=goal_id,
                kind=goal.kind,
                text=goal.text,
                status=status,
                understood=understood(goal),
                program=_program(goal),
                photo=goal.photo,
                robots=tuple(robot.name for robot in on_it),
                why=reasons or _why(status, claim, able, bool(on_it)),
                claim=_claim_state(board, claim) if claim else None,
                rejected=tuple(_claim_state(board, each) for each in board.rejected(goal_id)),
            )
        )
    return tuple(states)


def status_from(claim: Claim | None, said: Set[str | None], are_at_work: bool) -> GoalStatus:
    """`said` has each robot's last word on a goal that has not been cancelled.

    Robots at work must agree. With none at work, one that had concluded is believed.
    """

    def is_concluded(verdict: str) -> bool:
        return said == {verdict} if are_at_work else verdict in said

    if claim is None:
        return "not found" if is_concluded(_Said.NOT_FOUND) else "searching"
    is_unopposed = _Said.FOUND in said or not (are_at_work or _Said.CLAIMED in said)
    is_found = is_concluded(_Said.FOUND) or (claim.probability >= SURE and is_unopposed)
    return "found" if is_found else "claimed"


def _status(goal_id: str, claim: Claim | None, members: Sequence[Member]) -> GoalStatus:
    at_work = [member for member in members if member.is_at_work]
    live = [member for member in members if member.is_live]
    said = {member.diary.status_of(goal_id) for member in at_work or live or members}
    return status_from(claim, said, are_at_work=bool(at_work))


def _why(status: GoalStatus, claim: Claim | None, able: list[RobotState], is_led: bool) -> str:
    if status == "cancelled":
        return "An operator cancelled it."
    if status == "not found":
        return "All that is in reach has been searched."
    if claim:
        doubt = ", so the search goes on" if status == "claimed" else ""
        return f"{claim.robot} is {claim.probability:.0%} sure{doubt}."
    if is_led:
        return "A candidate is being examined."
    if not able:
        return "No robot is heard."
    if all(robot.paused or robot.returning for robot in able):
        causes = sorted({robot.paused or robot.returning or "" for robot in able})
        return f"No robot is at work ({', '.join(causes)})."
    if all(robot.paused or robot.state == search.State.STUCK for robot in able):
        return "There is more to search, but no robot has a way to it."
    return "No candidate is worth a visit yet."


def _program(goal: Goal) -> str | None:
    command = command_of(goal)
    return command.script.source if command and command.script else None


def _claim_state(board: Board, claim: Claim) -> ClaimState:
    is_placed = board.is_placed(claim)
    return ClaimState(
        id=claim.id,
        robot=claim.robot,
        probability=claim.probability,
        box=claim.box if is_placed else None,
        seen_from=claim.made_at if is_placed else None,
        crop=board.crop(claim),
    )
