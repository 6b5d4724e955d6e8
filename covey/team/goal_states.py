"""The goal board as an operator sees it.

The board says which claim stands. Whether the search is over is for the robots to say, each goal
by its id, so a robot that has not heard of a goal cannot be taken to have given up on it.
"""

from collections.abc import Sequence, Set
from functools import lru_cache

from covey.coordination import search
from covey.coordination.board import Board
from covey.coordination.claims import SURE, is_on_a_place
from covey.coordination.heat import CELL_M, cells_of
from covey.coordination.notes import Cancellation, Claim, Heat
from covey.coordination.places import arrival, short_m
from covey.coordination.programs import program_news, script_of
from covey.core.goals import GoalKind
from covey.language.understanding import understood
from covey.team.robot_states import Member
from covey.team.snapshot import ClaimState, Distribution, GoalState, GoalStatus, RobotState

_Said = search.GoalStatus
_MAX_VETOES = 2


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
        why = reasons or _why(goal.kind, status, claim, able, bool(on_it))
        if claim and goal_id in board.presumed:
            why = f"It is {claim.robot}'s best guess, as nothing convincing was found. Check it."
        script, opinions = script_of(board, goal), tuple(_opinions(board, goal_id, claim))
        states.append(
            GoalState(
                id=goal_id,
                kind=goal.kind,
                text=goal.text,
                status=status,
                understood=understood(goal),
                program=script.source if script else None,
                photo=goal.photo,
                robots=tuple(robot.name for robot in on_it),
                why=" ".join(filter(None, (program_news(board, goal), why, *opinions))),
                claim=_claim_state(board, claim) if claim else None,
                rejected=tuple(_claim_state(board, each) for each in board.rejected(goal_id)),
                distribution=_distribution(board, goal_id, claim),
                opinions=opinions,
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


def _why(
    kind: GoalKind, status: GoalStatus, claim: Claim | None, able: list[RobotState], is_led: bool
) -> str:
    if status == "cancelled":
        return "An operator cancelled it."
    if status == "not found":
        return "All that is in reach has been searched."
    if claim and is_on_a_place(claim):
        return f"It was {arrival(claim)}, {claim.probability:.0%} sure of its anchors."
    if claim and claim.by_vlm:
        return f"{claim.robot}'s VLM looked again, and confirmed it."
    if claim:
        doubt = ", so the search goes on" if status == "claimed" else ""
        return f"{claim.robot} is {claim.probability:.0%} sure{doubt}."
    if is_led:
        return "A robot is on its way." if kind == "place" else "A candidate is being examined."
    if not able:
        return "No robot is heard."
    if all(robot.paused or robot.returning for robot in able):
        causes = sorted({robot.paused or robot.returning or "" for robot in able})
        return f"No robot is at work ({', '.join(causes)})."
    if all(robot.paused or robot.state == search.State.STUCK for robot in able):
        return "There is more to search, but no robot has a way to it."
    if kind == "place":
        return "What it is measured from has yet to be found."
    return "No candidate is worth a visit yet."


def _opinions(board: Board, goal_id: str, standing: Claim | None) -> list[str]:
    """A VLM's word on the standing claim, or else on the last few that it had withdrawn."""
    opinions = board.opinions(goal_id)
    if standing:
        return [str(opinion) for claim, opinion in opinions if claim.id == standing.id]
    vetoes = [(claim, opinion) for claim, opinion in opinions if opinion.is_goal == "no"]
    return [f"{claim.robot} withdrew a claim. {veto}" for claim, veto in vetoes[-_MAX_VETOES:]]


def _claim_state(board: Board, claim: Claim) -> ClaimState:
    is_placed = board.is_placed(claim)
    return ClaimState(
        id=claim.id,
        robot=claim.robot,
        probability=claim.probability,
        box=claim.box if is_placed else None,
        seen_from=claim.made_at if is_placed else None,
        crop=board.crop(claim),
        short_m=short_m(claim) if is_on_a_place(claim) else None,
    )


def _distribution(board: Board, goal_id: str, claim: Claim | None) -> Distribution | None:
    """That of the robot which went there, or else of the first by name that has one."""
    heats = [heat for heat in reversed(board.notes(Heat)) if heat.id == goal_id and heat.peak]
    claimer = claim.robot if claim else None
    heat = min(heats, key=lambda each: (each.robot != claimer, each.robot), default=None)
    return _unpacked(heat) if heat else None


@lru_cache(maxsize=64)
def _unpacked(heat: Heat) -> Distribution:
    assert heat.peak
    centres, shares = cells_of(heat)
    cells = tuple(
        (x, y, share) for (x, y), share in zip(centres.tolist(), shares.tolist(), strict=True)
    )
    return Distribution(
        robot=heat.robot, peak=(*heat.peak[:2], heat.height_m), cell_m=CELL_M, cells=cells
    )
