"""The team's state for a person at a terminal of 80 columns."""

from collections.abc import Sequence
from pathlib import Path

from rich.text import Text

from covey.cli.columns import Row, print_line, print_table, whole, words
from covey.cli.mission_states import print_plan
from covey.core.geometry import Box
from covey.core.text import quoted
from covey.team.questions import CandidateState
from covey.team.snapshot import GoalState, OrderState, RobotState, Snapshot

_ALARM, _CAUTION, _GOOD, _QUIET = "bold red", "yellow", "green", "dim"
_STATUS_STYLES = {"found": _GOOD, "claimed": _CAUTION, "not found": "red", "cancelled": _QUIET}
_LOW_BATTERY = 0.2


def print_team(snapshot: Snapshot) -> None:
    heard = sum(robot.is_live for robot in snapshot.robots)
    print_line(
        words(f"Team {snapshot.team}, trial {snapshot.trial}, frame {snapshot.frame}: ")
        + words(
            f"{heard} of {len(snapshot.robots)} robots heard",
            _ALARM * (heard < len(snapshot.robots)),
        )
    )
    for order in snapshot.orders:
        print_line(_order_line(order))
    print()
    print_table(
        ("ROBOT", "HEARD", "AT", "DRIVEN", "BATTERY", "SENDS", "DOING"),
        [_robot_row(robot) for robot in snapshot.robots],
        spare=("DRIVEN", "SENDS", "BATTERY"),
    )
    print()
    plans = [plan for plan in snapshot.plans if plan.status != "cancelled"]
    for plan in plans:
        print_plan(plan)
        print()
    if snapshot.goals or not plans:
        print_goals(snapshot.goals)


def print_goals(goals: Sequence[GoalState]) -> None:
    if not goals:
        print("No goals. Give one with `covey say` or `covey goal add`.")
        return
    rows = [_goal_row(goal) for goal in goals]
    print_table(("GOAL", "STATUS", "AT", "WHAT"), rows)


def print_goal(goal: GoalState) -> None:
    line = words(f'{goal.id}  {goal.kind} "{goal.text}": ') + _status(goal)
    if (claim := goal.claim) and goal.status != "cancelled":
        where = f"at {_place(claim.box)}" if claim.box else "in a frame that is not aligned"
        line += words(f" by {claim.robot} {where}, probability {claim.probability:.2f}")
        if claim.short_m is not None and not goal.shortfall:
            line += words(f". It stopped {claim.short_m:.1f} m from there")
    print_line(line)
    for remark in _meaning(goal):
        print_line(remark)


def print_candidates(candidates: Sequence[tuple[CandidateState, Path | None]]) -> None:
    """Each with where its crop is saved."""
    if not candidates:
        print("The team has seen nothing that might be it.")
        return
    print()
    rows = [_candidate_row(*each) for each in candidates]
    print_table(("SCORE", "VERDICT", "AT", "DETECTED AS"), rows)


def _place(box: Box | None) -> str:
    return ",".join(f"{along:z.1f}" for along in box.center) if box else "unaligned"


def _order_line(order: OrderState) -> Text:
    line = words(order.kind.capitalize(), _CAUTION)
    line += words(f" is acknowledged by {', '.join(order.acknowledged) or 'nobody'}")
    if order.unacknowledged:
        line += words(f", and NOT by {', '.join(order.unacknowledged)}", _ALARM)
    return line


def _robot_row(robot: RobotState) -> Row:
    battery, rate = robot.battery, robot.sent_bytes_per_s
    at = words(f"{robot.pose.x:z.1f},{robot.pose.y:z.1f}" if robot.pose else "")
    cells = [
        words(robot.name),
        words(_age(robot.link_age_s), "" if robot.is_live else _ALARM),
        at if robot.is_aligned else words("unaligned", _CAUTION),
        words(f"{robot.driven_m:.0f} m"),
        words("")
        if battery is None
        else words(f"{battery:.0%}", _ALARM * (battery < _LOW_BATTERY)),
        words("" if rate is None else f"{rate / 1000:.0f} kB/s"),
        _doing(robot),
    ]
    why = [words(robot.why, _QUIET)] if robot.why and robot.is_live else []
    return Row(cells, [*why, *(words(f"! {each}", _ALARM) for each in robot.troubles)])


def _doing(robot: RobotState) -> Text:
    if robot.paused:
        doing = words(f"paused: {robot.paused}", _CAUTION)
    elif robot.returning:
        doing = words(f"going home: {robot.returning}", _CAUTION)
    else:
        doing = words(robot.state)
    if robot.is_live:
        return doing
    return words("SILENT", _ALARM) + words(f", was {doing.plain}" if doing else "")


def _age(age_s: float | None) -> str:
    if age_s is None:
        return "no"
    return f"{age_s:.1f} s" if age_s < 100 else f"{age_s / 60:.0f} min"


def _goal_row(goal: GoalState) -> Row:
    cells = [
        words(goal.id),
        _status(goal),
        words(_place(goal.claim.box) if goal.claim and goal.status != "cancelled" else ""),
        words(f"photo {goal.text}" if goal.kind == "photo" else goal.text),
    ]
    rejected = f" Rejected: {len(goal.rejected)}." if goal.rejected else ""
    remarks = [*_meaning(goal), words(goal.why + rejected, _QUIET)]
    return Row(cells, [] if goal.status == "cancelled" else remarks)


def _meaning(goal: GoalState) -> list[Text]:
    if goal.kind == "photo" or not goal.understood:
        return []
    program = quoted(goal.program) if goal.program else []
    return [words(f"Understood: {goal.understood}"), *map(whole, program)]


def _status(goal: GoalState) -> Text:
    return words(goal.verdict, _CAUTION if goal.shortfall else _STATUS_STYLES.get(goal.status, ""))


def _candidate_row(candidate: CandidateState, crop: Path | None) -> Row:
    cells = [
        words(f"{candidate.probability:.2f}"),
        words(candidate.verdict, _GOOD * (candidate.verdict == "claimed")),
        words(_place(candidate.box)),
        words(candidate.label),
    ]
    return Row(cells, [words(candidate.reason, _QUIET), *([whole(crop)] if crop else [])])
