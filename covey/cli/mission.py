"""`covey mission`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from covey.cli.giving import Robot, give, one_argument, print_state
from covey.cli.help import Commands
from covey.cli.llm import LlmModel, LlmTimeout
from covey.cli.mission_check import Llm, check, read
from covey.cli.reaching import (
    CONFIG_HELP,
    Config,
    Json,
    Keys,
    Timeout,
    config_first,
    with_team,
)
from covey.core.errors import InputError

if TYPE_CHECKING:
    from covey.team import Team
    from covey.team.plan_states import PlanState

mission = Commands("Check, start and follow missions of several steps.")
mission.command()(check)


@mission.command()
def start(
    words: Annotated[
        list[str],
        Argument(
            metavar="[CONFIG] SENTENCE|FILE",
            help=f"The mission, or a .toml or .json file of it. {CONFIG_HELP}",
        ),
    ],
    wait: Annotated[
        bool, Option("--wait", help="Return when it is complete, blocked or cancelled.")
    ] = False,
    robot: Robot = None,
    llm: Llm = None,
    llm_model: LlmModel = None,
    llm_timeout: LlmTimeout = 60.0,
    keys: Keys = None,
    timeout: Timeout = 10.0,
    as_json: Json = False,
) -> None:
    """Give a live team a mission. It fails unless a robot holds it."""
    from covey.language.given import Mission

    # A mission's file may be TOML, as a config is.
    config, given = (None, words[0]) if len(words) == 1 else one_argument(words, "SENTENCE")
    text, plan, _ = read(given, llm, llm_model, llm_timeout)  # refused before anyone is called
    give(Mission(text, plan, robot), config, keys, timeout, wait=wait, as_json=as_json)


@mission.command()
def status(
    config: Config = None, keys: Keys = None, timeout: Timeout = 10.0, as_json: Json = False
) -> None:
    """Show how each of a live team's missions stands."""
    print_plans(with_team(config, keys, timeout, lambda team: team.catch_up()).plans, as_json)


@mission.command()
def cancel(
    words: Annotated[
        list[str] | None,
        Argument(metavar="[CONFIG] [ID]", help=f"ID is needed if several are open. {CONFIG_HELP}"),
    ] = None,
    keys: Keys = None,
    timeout: Timeout = 10.0,
    as_json: Json = False,
) -> None:
    """End a mission. It does not stop the robots: `covey stop` does."""
    config, ids = config_first(words)
    if len(ids) > 1:
        raise InputError(f"Give one ID, and CONFIG before it: {' '.join(ids)!r}.")

    async def work(team: "Team") -> "PlanState":
        return await team.plans.cancel(ids[0] if ids else _only_open(team.plans.states()))

    print_state(with_team(config, keys, timeout, work), as_json)


def print_plans(plans: "Sequence[PlanState]", as_json: bool) -> None:
    from covey.cli.mission_states import plan_fields, print_plan
    from covey.cli.state_json import print_json

    if as_json:
        return print_json({"missions": list(map(plan_fields, plans))})
    if not plans:
        print("No missions. Give one with `covey mission start`.")
    for number, plan in enumerate(plans):
        print(end="\n" * bool(number))
        print_plan(plan)
    return None


def _only_open(plans: "Sequence[PlanState]") -> str:
    match [plan for plan in plans if not plan.is_over]:
        case [only]:
            return only.id
        case []:
            raise InputError("No mission is under way, so there is none to cancel.")
        case several:
            listed = "".join(f"\n  {plan.id}  {plan.text[:60]}" for plan in several)
            raise InputError(f"Several missions are under way. Give the ID of one:{listed}")
