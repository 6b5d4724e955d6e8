"""`covey bench scale`."""

import math
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from covey.cli.bench_options import JsonFile, Props
from covey.core.errors import InputError
from covey.core.extras import require_extra

_MAX_ROBOTS = 32


class PartName(StrEnum):
    FLATS = "flats"
    TEAMS = "teams"
    PROCESSES = "processes"
    SOAK = "soak"


def scale(
    scene: Annotated[
        Path | None,
        Option(metavar="FILE", help="A large floor plan or ROS map. Without one, an office."),
    ] = None,
    part: Annotated[
        list[PartName] | None,
        Option(
            "--part",
            metavar="PART",
            help="flats, teams, processes or soak. Repeat it for more. Without it, all run.",
        ),
    ] = None,
    flats: Annotated[
        int, Option(min=1, max=1000, metavar="N", help="How many flats, for comparison.")
    ] = 3,
    robots: Annotated[
        str, Option(metavar="K,K,...", help="The teams that run in one process.")
    ] = "2,4,8,16,32",
    processes: Annotated[
        int, Option(min=1, max=_MAX_ROBOTS, metavar="K", help="The team of real agents.")
    ] = 8,
    ticks: Annotated[
        int, Option(min=1, max=10**5, metavar="N", help="A search's time limit, at 0.5 s each.")
    ] = 8000,
    soak_minutes: Annotated[
        float, Option(min=0.1, max=1440, metavar="MIN", help="The soak's length, in real time.")
    ] = 30,
    width: Annotated[
        int, Option(min=80, max=1920, metavar="PX", help="Of the frames, for flats and teams.")
    ] = 160,
    must_see_floor: Annotated[
        bool, Option("--must-see-floor", help="Survey the ground, as robots on hardware do.")
    ] = False,
    seed: Annotated[
        int, Option(min=0, max=2**32 - 1, metavar="N", help="Draws furniture, starts and goals.")
    ] = 0,
    props: Props = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder, or an earlier one to add to.")
    ] = None,
    json_file: JsonFile = None,
) -> None:
    """Measure a robot's decision time, memory and traffic as the building and the team grow."""
    teams = _team_sizes(robots)
    if math.isnan(soak_minutes):  # which passes any range
        raise InputError("--soak-minutes is not a number. Give one such as 30.")
    require_extra("bench", "covey bench scale", "psutil")
    from covey.bench.scale.benchmark import Wanted, run_benchmark
    from covey.bench.scale.traces import Part

    parts = [Part(each) for each in part or PartName]
    wanted = Wanted(
        parts,
        scene,
        seed,
        props,
        flats,
        teams,
        processes,
        ticks,
        soak_minutes,
        width,
        must_see_floor,
    )
    report = run_benchmark(wanted, out, json_file)
    print(report.markdown(), end="")
    if report.traces:
        print(f"\nSee {report.folder / 'scale.png'}")
    if report.unfinished:
        raise Exit(1)


def _team_sizes(text: str) -> list[int]:
    words = text.replace(",", " ").split()
    sizes = {str(size): size for size in range(1, _MAX_ROBOTS + 1)}
    if not words or not sizes.keys() >= set(words):
        raise InputError(
            f"--robots {text} is no list of team sizes. Give numbers from 1 to {_MAX_ROBOTS}, "
            "as in 2,4,8."
        )
    return sorted({sizes[word] for word in words})
