"""How a live team's missions stand, for people and for programs."""

import asyncio
import logging

from covey.cli.columns import Row, print_line, print_table, whole, words
from covey.team import Team
from covey.team.plan_states import PlanState

_log = logging.getLogger(__name__)

_LOOK_EVERY_S = 1.0
_STYLES = {
    "complete": "green",
    "done": "green",
    "waiting": "yellow",
    "blocked": "red",
    "not found": "red",
    "cancelled": "dim",
    "left out": "dim",
}


def print_plan(plan: PlanState) -> None:
    status = words(plan.status, _STYLES.get(plan.status, ""))
    print_line(words(f'{plan.id}  mission "{plan.text}": ') + status)
    print_line(words(f"Understood: {plan.understood}"))
    if not plan.is_over:
        print_line(words(plan.why))
    rows = [
        Row(
            [
                whole(step.name),
                words(step.status, _STYLES.get(step.status, "")),
                words(step.understood),
            ],
            [words(step.why, "dim")] * bool(step.why),
        )
        for step in plan.steps
    ]
    if rows:
        print_table(("STEP", "STATUS", "UNDERSTOOD"), rows)


def plan_fields(plan: PlanState) -> dict[str, object]:
    return {
        "id": plan.id,
        "text": plan.text,
        "understood": plan.understood,
        "status": plan.status,
        "state": plan.state,
        "why": plan.why,
        "steps": [
            {
                "name": step.name,
                "said": step.said,
                "understood": step.understood,
                "status": step.status,
                "goal": step.goal_id,
                "why": step.why,
            }
            for step in plan.steps
        ],
        "awaited": plan.awaited,
        "events": plan.events,
    }


async def follow(team: Team, plan: PlanState) -> PlanState:
    """Wait for its result, and meanwhile say what it is at."""
    _log.info("Understood: %s", plan.understood)
    _log.info("The team has the mission %s. Waiting for the result.", plan.id)
    result, said = asyncio.ensure_future(team.plans.result(plan.id)), ""
    while not (await asyncio.wait([result], timeout=_LOOK_EVERY_S))[0]:
        for now in team.plans.states():
            at_hand = (step.why for step in now.steps if step.status == "active")
            news = " ".join([now.why, *filter(None, at_hand)])
            if now.id == plan.id and not now.is_over and news != said:
                _log.info("%s", said := news)
    return result.result()
