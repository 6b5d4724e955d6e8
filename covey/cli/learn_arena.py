"""`covey learn arena`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class Task(StrEnum):
    ROOMS = "rooms"
    FLAGS = "flags"
    STOLEN_FLAG = "stolen-flag"


Tasks = Annotated[
    list[Task] | None,
    Argument(metavar="[TASK]...", help="rooms, flags or stolen-flag. Without one, all three."),
]
TrackerFile = Annotated[
    Path | None,
    Option("--tracker", metavar="PATH", help="From `covey learn automata`, in place of covey's."),
]


def named(tasks: list[Task] | None) -> list[str]:
    return [task.value for task in dict.fromkeys(tasks or Task)]


def arena(
    tasks: Tasks = None,
    imitation: Annotated[
        int, Option(min=0, metavar="N", help="Rounds of imitating the scripted team, first.")
    ] = 8,
    mappo: Annotated[
        int, Option(min=0, metavar="N", help="Rounds of MAPPO. The first trains its critic alone.")
    ] = 8,
    worlds: Annotated[
        int, Option(min=1, max=2048, metavar="N", help="Run side by side, for each size of team.")
    ] = 192,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="Of everything.")] = 0,
    tracker_file: TrackerFile = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder, or an earlier one to resume.")
    ] = None,
) -> None:
    """Train the arena's team policy: by imitation, and then with MAPPO in VMAS."""
    from covey.core.errors import InputError
    from covey.core.extras import require_extra

    if not imitation and mappo < 2:
        raise InputError(
            f"--imitation 0 with --mappo {mappo} trains nothing, since MAPPO's first round is for "
            "its critic alone. Raise one."
        )
    require_extra("learn", "`covey learn arena`")

    from covey.language.learned.tracker import Tracker
    from covey.learn.arena.training import Course, train

    course = Course(seed=seed, imitation=imitation, mappo=mappo, worlds=worlds)
    for path in train(named(tasks), course, Tracker.load(tracker_file), out):
        print(path)
