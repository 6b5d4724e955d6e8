"""`covey status`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from covey.cli.reaching import Config, Json, Keys, Timeout, robot_names, with_team
from covey.core.errors import InputError
from covey.core.text import shown

if TYPE_CHECKING:
    from covey.cli.pictures import Pictures
    from covey.team import Team


def status(
    config: Config = None,
    why: Annotated[
        str | None,
        Option(metavar="GOAL", help="List its candidates, with their scores and crops."),
    ] = None,
    camera: Annotated[
        str | None, Option(metavar="ROBOT", help="Save what it sees, with its detections.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="For those pictures. By default, a temporary one.")
    ] = None,
    keys: Keys = None,
    timeout: Timeout = 10.0,
    as_json: Json = False,
) -> None:
    """Show a live team's robots, goals and orders."""
    from covey.cli.pictures import Pictures

    if why is not None and camera is not None:
        raise InputError("--why and --camera do not go together. Ask one at a time.")
    if why is not None:
        with_team(config, keys, timeout, lambda team: _explain(team, why, Pictures(out), as_json))
    elif camera is not None:
        [robot] = robot_names([camera])
        with_team(config, keys, timeout, lambda team: _look(team, robot, Pictures(out), as_json))
    elif out is not None:
        raise InputError("--out is for pictures. Add --why GOAL or --camera ROBOT.")
    else:
        with_team(config, keys, timeout, lambda team: _survey(team, as_json))


async def _survey(team: "Team", as_json: bool) -> None:
    from covey.cli.state_json import print_json, team_fields
    from covey.cli.state_tables import print_team

    snapshot = await team.catch_up()
    print_json(team_fields(snapshot)) if as_json else print_team(snapshot)


async def _explain(team: "Team", given: str, pictures: "Pictures", as_json: bool) -> None:
    from covey.cli.naming import goal_named
    from covey.cli.state_json import candidate_fields, goal_fields, print_json
    from covey.cli.state_tables import print_candidates, print_goal

    goal = goal_named(given, (await team.catch_up()).goals)
    candidates = [
        (each, pictures.save(f"{goal.id}-{rank}", each.crop) if each.crop else None)
        for rank, each in enumerate(await team.why(goal.id), start=1)
    ]
    if as_json:
        listed = [candidate_fields(*each) for each in candidates]
        print_json({"goal": goal_fields(goal), "candidates": listed})
    else:
        print_goal(goal)
        print_candidates(candidates)


async def _look(team: "Team", robot: str, pictures: "Pictures", as_json: bool) -> None:
    from covey.cli.state_json import print_json

    path = pictures.save(robot, await team.camera(robot))
    print_json({"robot": robot, "picture": str(path)}) if as_json else print(shown(path))
