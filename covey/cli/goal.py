"""`covey goal`."""

from typing import TYPE_CHECKING, Annotated

import typer

from covey.cli.giving import Robot, Wait, give, one_argument, print_state
from covey.cli.help import Commands
from covey.cli.reaching import (
    CONFIG_HELP,
    Config,
    Json,
    Keys,
    Timeout,
    robot_names,
    with_team,
)

if TYPE_CHECKING:
    from covey.team import GoalState, Team

_Named = Annotated[
    list[str],
    typer.Argument(metavar="[CONFIG] GOAL", help=f"GOAL is its id or its words. {CONFIG_HELP}"),
]

goal = Commands("Give a live team goals, and overrule its claims.")


@goal.command()
def add(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="[CONFIG] GOAL",
            help=f"GOAL is words, or the path of a photo or a recording. {CONFIG_HELP}",
        ),
    ],
    wait: Wait = False,
    is_text: Annotated[
        bool, typer.Option("--text", help="GOAL is words, even if it looks like a path.")
    ] = False,
    robot: Robot = None,
    keys: Keys = None,
    timeout: Timeout = 10.0,
    as_json: Json = False,
) -> None:
    """Add a goal. It fails unless a robot holds it."""
    from covey.language.given import read_given, read_sentence

    config, given = one_argument(words, "GOAL")
    robot_names([] if robot is None else [robot])
    wanted = (read_sentence if is_text else read_given)(given, robot=robot)
    give(wanted, config, keys, timeout, wait=wait, as_json=as_json)


@goal.command("list")
def list_goals(
    config: Config = None, keys: Keys = None, timeout: Timeout = 10.0, as_json: Json = False
) -> None:
    """List the goals, and how each stands."""
    snapshot = with_team(config, keys, timeout, lambda team: team.catch_up())

    from covey.cli.state_json import goal_fields, heading_fields, print_json
    from covey.cli.state_tables import print_goals

    if as_json:
        print_json({**heading_fields(snapshot), "goals": list(map(goal_fields, snapshot.goals))})
    else:
        print_goals(snapshot.goals)


@goal.command()
def cancel(
    words: _Named, keys: Keys = None, timeout: Timeout = 10.0, as_json: Json = False
) -> None:
    """End the search for a goal."""
    from covey.cli.naming import goal_named

    config, given = one_argument(words, "GOAL")

    async def work(team: "Team") -> "GoalState":
        return await team.cancel(goal_named(given, team.goals()).id)

    print_state(with_team(config, keys, timeout, work), as_json)


@goal.command()
def reject(
    words: _Named, keys: Keys = None, timeout: Timeout = 10.0, as_json: Json = False
) -> None:
    """Reject a goal's claim. The team searches on, and never claims that thing for it again."""
    from covey.cli.naming import goal_named

    config, given = one_argument(words, "GOAL")

    async def work(team: "Team") -> "GoalState":
        goals = team.goals()
        claims = {each.id for g in goals for each in (g.claim, *g.rejected) if each}
        return await team.reject(given if given in claims else goal_named(given, goals).id)

    print_state(with_team(config, keys, timeout, work), as_json)
