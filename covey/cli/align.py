"""`covey align`."""

from typing import TYPE_CHECKING, Annotated

import typer

from covey.cli.numbers import numbers_in
from covey.cli.reaching import CONFIG_HELP, Keys, Timeout, config_first, team_config
from covey.core.errors import InputError
from covey.core.text import shown

if TYPE_CHECKING:
    from covey.core.geometry import Pose
    from covey.team.visit import Visit


def align(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[CONFIG] [A B]", help=f"A and B are robots or frames. {CONFIG_HELP}"
        ),
    ] = None,
    pose: Annotated[
        str | None,
        typer.Option(metavar="X,Y,YAW", help="B's origin in A's frame, in metres and radians."),
    ] = None,
    revoke: Annotated[bool, typer.Option("--revoke", help="Keep the two frames apart.")] = False,
    auto: Annotated[bool, typer.Option("--auto", help="Leave them to the robots again.")] = False,
    keys: Keys = None,
    timeout: Timeout = 15.0,
    as_json: Annotated[bool, typer.Option("--json", help="List the frames as JSON.")] = False,
) -> None:
    """List a live team's frames, or set or revoke the transform between two."""
    import asyncio

    from covey.team.operator import visiting

    config, names = config_first(words)
    if (len(names), (pose is not None) + revoke + auto) not in {(0, 0), (2, 1)}:
        raise InputError(
            "Name two robots or frames, and give one of --pose, --revoke and --auto. With neither "
            "names nor these, it lists the frames."
        )
    first_from_second = None if pose is None else _read_pose(pose)

    async def run() -> None:
        async with visiting(team_config(config), keys, timeout) as visit:
            if names:
                await _rule(visit, names[0], names[1], first_from_second, auto)
            _print_frames(visit, as_json)

    asyncio.run(run())


def _read_pose(text: str) -> "Pose":
    from covey.agent.config import checked_pose

    try:
        return checked_pose(numbers_in(text))
    except ValueError as error:
        raise InputError(f"--pose cannot be {text!r}. {error}.") from None


async def _rule(visit: "Visit", first: str, second: str, pose: "Pose | None", auto: bool) -> None:
    from covey.team.frames import checked_ruling, frame_named

    one, other = frame_named(first, visit), frame_named(second, visit)
    if one == other:
        raise InputError(
            f"{first} and {second} are both the frame {one!r}. If their origins differ, remove "
            "`frame` from a config, or give it another name, and restart that robot."
        )
    holders = await visit.post(checked_ruling(visit.knowledge.board.frames, one, other, pose, auto))
    typer.echo(f"Held by {shown(', '.join(holders))}, and passed on from there.", err=True)


def _print_frames(visit: "Visit", as_json: bool) -> None:
    import json
    from dataclasses import asdict

    from covey.team.frames import list_frames

    rows = list_frames(visit)
    if as_json:
        print(json.dumps({"format": 1, "frames": [asdict(row) for row in rows]}))
        return
    for row in rows:
        is_alone = sum(other.anchor == row.anchor for other in rows) == 1
        alone = "not aligned" if len(rows) > 1 else "the team's only frame"
        where = f"at {row.pose.x:.2f},{row.pose.y:.2f},{row.pose.yaw:.3f} in {row.anchor}"
        standing = "the anchor" if row.frame == row.anchor else where
        title = f"{row.frame} ({', '.join(row.robots)})"
        print(shown(f"{title}: {alone if is_alone else standing}"))
    frames = visit.knowledge.board.frames
    for ruling in frames.rulings.values():
        if not ruling.lifted:
            verdict = "set" if ruling.first_from_second else "kept apart"
            caveat = ", but other rulings overrule that" * (ruling in frames.broken_rulings())
            print(shown(f"{ruling.first} and {ruling.second} are {verdict} by hand{caveat}"))
    if not rows:
        print("No robot has begun this trial. Check team.mission in the config.")
