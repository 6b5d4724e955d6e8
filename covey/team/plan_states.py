"""Missions of several steps, as an operator sees them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from covey.coordination.board import Board
from covey.coordination.plans import PlanRun, PlanStatus
from covey.language.automata.needs import step_understood
from covey.language.automata.plan import Plan
from covey.language.automata.wording import order_in_words

if TYPE_CHECKING:
    from covey.team.snapshot import GoalState, RobotState

StepStatus = Literal["done", "active", "not found", "to come", "left out"]


@dataclass(frozen=True, kw_only=True)
class StepState:
    name: str
    said: str
    understood: str
    status: StepStatus
    goal_id: str | None = None  # while it is active or done, unless it is to go home
    why: str = ""


@dataclass(frozen=True, kw_only=True)
class PlanState:
    id: str
    text: str
    understood: str  # the order of its steps and waits, by name
    status: PlanStatus  # a string: "running", "waiting", "blocked", "complete" or "cancelled"
    state: str  # of its automaton
    why: str
    steps: tuple[StepState, ...]
    awaited: tuple[str, ...]  # the outside events that would move it on now
    events: tuple[str, ...]  # that have led to this state

    @property
    def is_over(self) -> bool:
        return self.status in (PlanStatus.COMPLETE, PlanStatus.CANCELLED)


def plan_states(
    board: Board, goals: "Sequence[GoalState]", robots: "Sequence[RobotState]"
) -> tuple[PlanState, ...]:
    by_id, states = {goal.id: goal for goal in goals}, []
    hopeless = {goal.id for goal in goals if goal.status == "not found"}
    for run in board.plans:
        steps = []
        for name, step in run.automaton.steps.items():
            status = _status(run, name, hopeless)
            claim = board.steps_done(run).get(name)
            goal = by_id.get(claim.goal_id if claim else run.id_of(name))
            is_homing = run.homing is not None and run.homing[0] == name
            steps.append(
                StepState(
                    name=name,
                    said=step.said,
                    understood=step_understood(step),
                    status=status,
                    goal_id=goal.id if goal else None,
                    why=_away(board, run.id_of(name), robots) if is_homing else _why_of(goal),
                )
            )
        states.append(
            PlanState(
                id=run.id,
                text=run.note.text,
                understood=order_in_words(Plan.decode(run.note.plan)),
                status=run.status(hopeless),
                state=run.state.name,
                why=_why(run, steps),
                steps=tuple(steps),
                awaited=tuple(run.awaited),
                events=tuple(record.event for record in run.history),
            )
        )
    return tuple(states)


def _status(run: PlanRun, step: str, hopeless: Collection[str]) -> StepStatus:
    if step in run.active:
        return "not found" if run.id_of(step) in hopeless else "active"
    if step in run.done:
        return "done"
    return "to come" if step in run.ahead else "left out"


def _why_of(goal: "GoalState | None") -> str:
    return goal.why if goal else ""


def _away(board: Board, order_id: str, robots: "Sequence[RobotState]") -> str:
    def described(robot: "RobotState") -> str:
        hindrance = robot.paused or (robot.state if robot.state == "stuck" else None)
        hindrance = hindrance if robot.is_live else "not heard"
        return f"{robot.name} ({hindrance})" if hindrance else robot.name

    away = [robot for robot in robots if not board.orders.has_done(order_id, robot.name)]
    return f"Not home: {', '.join(map(described, away))}." if away else "All are home."


def _why(run: PlanRun, steps: Sequence[StepState]) -> str:
    if run.is_over:
        return "An operator cancelled it." if run.is_cancelled else "It is complete."
    active, missing = ([s.name for s in steps if s.status == it] for it in ("active", "not found"))
    said = [
        f"At work on {', '.join(active)}." if active else "",
        f"All in reach has been searched for {', '.join(missing)}." if missing else "",
        f"Waiting for {' or '.join(run.awaited)}." if run.awaited else "",
    ]
    if missing and not (active or run.awaited):
        said.append(f"Cancel it, or pass the step with `covey event done:{missing[0]}`.")
    return " ".join(filter(None, said))
