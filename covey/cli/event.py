"""`covey event`."""

from typing import Annotated

from typer import Argument, Option

from covey.cli.giving import one_argument
from covey.cli.mission import print_plans
from covey.cli.reaching import CONFIG_HELP, Json, Keys, Timeout, with_team


def event(
    words: Annotated[
        list[str],
        Argument(
            metavar="[CONFIG] NAME",
            help=f"NAME is the event's, or done:STEP or undone:STEP. {CONFIG_HELP}",
        ),
    ],
    mission: Annotated[
        str | None, Option(metavar="ID", help="Only for this one, of those that await it.")
    ] = None,
    keys: Keys = None,
    timeout: Timeout = 10.0,
    as_json: Json = False,
) -> None:
    """Tell a live team's missions that something has happened, such as a pressed switch."""
    config, name = one_argument(words, "NAME")
    moved = with_team(config, keys, timeout, lambda team: team.plans.raise_event(name, mission))
    print_plans(moved, as_json)
