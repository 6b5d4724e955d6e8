"""What `covey say` and `covey goal add` share: handing what was read to a live team."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from covey.cli.reaching import config_first, is_config, with_team
from covey.core.errors import CoveyError, InputError
from covey.core.text import shown

if TYPE_CHECKING:
    from covey.core.goals import Goal
    from covey.language.given import Mission
    from covey.language.programs.programmer import Programmer
    from covey.team import GoalState, PlanState, Team

_log = logging.getLogger(__name__)

_LOOK_EVERY_S = 1.0

Wait = Annotated[bool, typer.Option("--wait", help="Return with the result.")]
Robot = Annotated[
    str | None,
    typer.Option(metavar="NAME", help='The robot from which "left" and "nearest" count.'),
]


def one_argument(words: list[str], name: str) -> tuple[Path | None, str]:
    """Parts `[CONFIG] NAME`."""
    if len(words) == 1 and not is_config(words[0]):
        return None, words[0]
    if is_config(words[-1]) and len(words) > 1 and not is_config(words[0]):
        raise InputError(f"{words[-1]!r} is a config, not a {name.lower()}. Give CONFIG first.")
    match config_first(words):
        case config, [given]:
            return config, given
        case config, []:
            raise InputError(f"{name} is missing. Give it after {config}.")
        case _, several:
            raise InputError(
                f"Give one {name}, with quotes round its words: {' '.join(several)!r}."
            )


def give(
    wanted: "Goal | Mission",
    config: Path | None,
    keys: Path | None,
    timeout_s: float,
    *,
    wait: bool,
    as_json: bool,
    programmer: "Programmer | None" = None,
) -> None:
    from covey.cli.mission_states import follow
    from covey.language.given import Mission
    from covey.team.handle import add_read_goal
    from covey.team.plans import start_read_mission

    kind = "mission" if isinstance(wanted, Mission) else "goal"
    held: GoalState | PlanState | None = None

    async def work(team: "Team") -> "GoalState | PlanState":
        nonlocal held
        if isinstance(wanted, Mission):
            held = await start_read_mission(team.plans, wanted)
            return await follow(team, held) if wait else held
        equal = await _open_and_equal(team, wanted)
        held = await add_read_goal(team, wanted)
        if equal:
            _log.warning(
                "The team is already searching for that, as %s. If one goal is enough, run "
                "`covey goal cancel %s`.",
                ", ".join(equal),
                held.id,
            )
        if held.program and not wait:
            _log.info("With --wait, an error of the program on a robot would go back to the LLM.")
        return await _result(team, held, programmer) if wait else held

    try:
        state = with_team(config, keys, timeout_s, work)
    except KeyboardInterrupt:
        if held is None:
            raise CoveyError(f"Interrupted before a robot confirmed the {kind}.") from None
        listing = "mission status" if kind == "mission" else "goal list"
        raise CoveyError(
            f"No longer waiting. The team still has the {kind} {held.id}: follow it with "
            f"`covey {listing}`, or end it with `covey {kind} cancel`."
        ) from None
    print_state(state, as_json)


def print_state(state: "GoalState | PlanState", as_json: bool) -> None:
    from covey.cli.mission_states import plan_fields, print_plan
    from covey.cli.state_json import goal_fields, print_json
    from covey.cli.state_tables import print_goal
    from covey.team import GoalState

    if isinstance(state, GoalState):
        print_json(goal_fields(state)) if as_json else print_goal(state)
    else:
        print_json(plan_fields(state)) if as_json else print_plan(state)


async def _open_and_equal(team: "Team", wanted: "Goal") -> list[str]:
    """The ids of the goals that ask for the same, and are still being searched for."""
    from covey.language.understanding import understood

    asked = wanted.photo or understood(wanted)

    def ids() -> list[str]:
        others = (goal for goal in team.goals() if not (goal.is_settled or goal.program))
        return [goal.id for goal in others if (goal.photo or goal.understood) == asked]

    if ids():  # until the robots' journals have come, a search that is over may look open
        await team.catch_up()
    return ids()


async def _result(team: "Team", held: "GoalState", programmer: "Programmer | None") -> "GoalState":
    """Meanwhile it says what the search waits for, since a stopped team would keep us for ever."""
    import asyncio

    _log.info("Understood: %s", shown(held.understood))
    _log.info("The team has the goal %s. Waiting for the result.", held.id)
    result, said = asyncio.ensure_future(team.result(held.id, programmer)), ""
    while not (await asyncio.wait([result], timeout=_LOOK_EVERY_S))[0]:
        for now in team.goals():
            if now.id == held.id and not now.is_settled and now.why != said:
                said = now.why
                _log.info("%s", said)
    return result.result()
