"""`covey goal`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from covey.cli.reaching import (
    CONFIG_HELP,
    Command,
    Config,
    Json,
    Keys,
    Timeout,
    config_first,
    is_config,
    with_team,
)
from covey.core.errors import CoveyError, InputError

if TYPE_CHECKING:
    from covey.core.goals import Goal
    from covey.team import Team
    from covey.team.snapshot import GoalState

_log = logging.getLogger(__name__)

_LOOK_EVERY_S = 1.0

_Named = Annotated[
    list[str],
    typer.Argument(metavar="[CONFIG] GOAL", help=f"GOAL is its id or its words. {CONFIG_HELP}"),
]

goal = typer.Typer(no_args_is_help=True, help="Give a live team goals, and overrule its claims.")


@goal.command(cls=Command)
def add(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="[CONFIG] GOAL",
            help=f"GOAL is a category, a description or a photo's path. {CONFIG_HELP}",
        ),
    ],
    wait: Annotated[bool, typer.Option("--wait", help="Return with the result.")] = False,
    is_text: Annotated[
        bool, typer.Option("--text", help="GOAL is words, even if it looks like a path.")
    ] = False,
    keys: Keys = None,
    timeout: Timeout = 10.0,
    as_json: Json = False,
) -> None:
    """Add a goal. It fails unless a robot holds it."""
    from covey.core.goals import read_goal, text_goal

    config, given = _read(words)
    wanted = (text_goal if is_text else read_goal)("", given)  # refused before anyone is called
    held: GoalState | None = None

    async def work(team: "Team") -> "GoalState":
        nonlocal held
        equal = await _open_and_equal(team, wanted)
        adding = (
            team.add_photo(wanted.photo, wanted.text)
            if wanted.photo
            else team.add_goal(wanted.text)
        )
        held = await adding
        if equal:
            _log.warning(
                "The team is already searching for that, as %s. If one goal is enough, run "
                "`covey goal cancel %s`.",
                ", ".join(equal),
                held.id,
            )
        return await _result(team, held) if wait else held

    try:
        state = with_team(config, keys, timeout, work)
    except KeyboardInterrupt:
        if held is None:
            raise CoveyError("Interrupted before a robot confirmed the goal.") from None
        raise CoveyError(
            f"No longer waiting. The team still has the goal {held.id}: follow it with "
            "`covey goal list`, or end it with `covey goal cancel`."
        ) from None
    _print(state, as_json)


@goal.command("list", cls=Command)
def list_goals(
    config: Config = None, keys: Keys = None, timeout: Timeout = 10.0, as_json: Json = False
) -> None:
    """List the goals, and how each stands."""
    snapshot = with_team(config, keys, timeout, lambda team: team.catch_up())

    from covey.cli.state_json import goal_fields, mission_fields, print_json
    from covey.cli.state_tables import print_goals

    if as_json:
        print_json({**mission_fields(snapshot), "goals": list(map(goal_fields, snapshot.goals))})
    else:
        print_goals(snapshot.goals)


@goal.command(cls=Command)
def cancel(
    words: _Named, keys: Keys = None, timeout: Timeout = 10.0, as_json: Json = False
) -> None:
    """End the search for a goal."""
    from covey.cli.naming import goal_named

    config, given = _read(words)

    async def work(team: "Team") -> "GoalState":
        return await team.cancel(goal_named(given, team.goals()).id)

    _print(with_team(config, keys, timeout, work), as_json)


@goal.command(cls=Command)
def reject(
    words: _Named, keys: Keys = None, timeout: Timeout = 10.0, as_json: Json = False
) -> None:
    """Reject a goal's claim. The team searches on, and never claims that thing for it again."""
    from covey.cli.naming import goal_named

    config, given = _read(words)

    async def work(team: "Team") -> "GoalState":
        goals = team.goals()
        claims = {each.id for g in goals for each in (g.claim, *g.rejected) if each}
        return await team.reject(given if given in claims else goal_named(given, goals).id)

    _print(with_team(config, keys, timeout, work), as_json)


def _read(words: list[str]) -> tuple[Path | None, str]:
    if len(words) == 1 and not is_config(words[0]):
        return None, words[0]
    if is_config(words[-1]) and len(words) > 1 and not is_config(words[0]):
        raise InputError(f"{words[-1]!r} is a config, not a goal. Give CONFIG first.")
    match config_first(words):
        case config, [given]:
            return config, given
        case config, []:
            raise InputError(f"GOAL is missing. Give it after {config}.")
        case _, several:
            raise InputError(f"Give one GOAL, with quotes round its words: {' '.join(several)!r}.")


async def _open_and_equal(team: "Team", wanted: "Goal") -> list[str]:
    """The ids of the goals that ask for the same, and are still being searched for."""
    from covey.core.goals import thing_asked

    def asked(each: "Goal | GoalState") -> bytes | str:
        return each.photo or thing_asked(each.text)

    def ids() -> list[str]:
        return [g.id for g in team.goals() if not g.is_settled and asked(g) == asked(wanted)]

    if ids():  # until the robots' journals have come, a search that is over may look open
        await team.catch_up()
    return ids()


async def _result(team: "Team", held: "GoalState") -> "GoalState":
    """Meanwhile it says what the search waits for, since a stopped team would keep us for ever."""
    import asyncio

    _log.info("The team has the goal %s. Waiting for the result.", held.id)
    result, said = asyncio.ensure_future(team.result(held.id)), ""
    while not (await asyncio.wait([result], timeout=_LOOK_EVERY_S))[0]:
        for now in team.goals():
            if now.id == held.id and not now.is_settled and now.why != said:
                said = now.why
                _log.info("%s", said)
    return result.result()


def _print(state: "GoalState", as_json: bool) -> None:
    from covey.cli.state_json import goal_fields, print_json
    from covey.cli.state_tables import print_goal

    print_json(goal_fields(state)) if as_json else print_goal(state)
