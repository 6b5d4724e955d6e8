"""`covey sim --arena`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from covey.core.errors import InputError
from covey.core.text import tidied

DEFAULT_ROBOTS = 3

_PANEL = "The learned team, in an arena"
_OWN = ("policy", "tracker")
_SHARED = (
    *("arena", "goal", "robots", "seed", "out", "ticks", "fault"),
    *("transport", "budget", "secure", "realtime", "stay"),
)

ArenaName = Annotated[
    str | None,
    Option(
        "--arena",
        metavar="TASK",
        help="rooms, flags or stolen-flag, in place of a flat. --goal says the mission. It takes "
        "--fault displace:r1@20, and its ticks are 0.25 s: 480 by default.",
        rich_help_panel=_PANEL,
    ),
]
PolicyFile = Annotated[
    Path | None,
    Option(metavar="PATH", help="Your own, from `covey learn arena`.", rich_help_panel=_PANEL),
]
TrackerFile = Annotated[
    Path | None,
    Option(metavar="PATH", help="Your own, from `covey learn automata`.", rich_help_panel=_PANEL),
]


def check_options(context: typer.Context) -> None:
    """Refuse those that would have no effect, in an arena or in a flat."""
    sources = {name: context.get_parameter_source(name) for name in context.params}
    given = [name for name, source in sources.items() if source and source.name == "COMMANDLINE"]
    if "arena" not in given:
        if stray := [name for name in given if name in _OWN]:
            raise InputError(f"{_listed(stray)} is for the learned team. Add --arena TASK.")
    elif stray := [name for name in given if name not in (*_OWN, *_SHARED)]:
        remedy = "Leave it out" if len(stray) == 1 else "Leave them out"
        raise InputError(f"--arena does not go with {_listed(stray)}. {remedy}, or run in a flat.")
    elif len(context.params["goal"] or ()) > 1:
        raise InputError("An arena runs one mission. Say all of it in one --goal.")


def sim_arena(given: Mapping[str, Any]) -> None:
    """`given` has the options of `covey sim`, by name."""
    from covey.agent.config import Team
    from covey.sim.arena.live.launcher import simulate
    from covey.sim.arena.live.run import ArenaOptions
    from covey.sim.arena.world import LIMIT_TICKS

    options = ArenaOptions(
        task=given["arena"],
        sentence=tidied(given["goal"][0]) if given["goal"] else None,
        robots=given["robots"] or DEFAULT_ROBOTS,
        seed=given["seed"],
        policy=given["policy"],
        tracker=given["tracker"],
        transport=given["transport"],
        budget_bytes_per_s=given["budget"] or Team().budget_bytes_per_s,
        secure=given["secure"],
        faults=given["fault"] or (),
        max_ticks=given["ticks"] or (None if given["stay"] else LIMIT_TICKS),
        realtime=given["realtime"] or given["stay"],
        stay=given["stay"],
    )
    run = simulate(options, Path(given["out"]) if given["out"] else None)
    for aftermath in run.meters.aftermaths:
        print(f"{aftermath.fault}: {aftermath.summary}")
    collisions = sum(robot.collisions for robot in run.world.robots.values())
    ended = str(run.ended).capitalize()
    print(f"{ended} after {run.world.ticks} ticks: {run.verdict}, {collisions} collisions.")
    print(f"See {run.folder / 'overview.png'}")
    if run.has_failed:
        raise typer.Exit(1)


def _listed(names: list[str]) -> str:
    return " or ".join(f"--{name.replace('_', '-')}" for name in names)
