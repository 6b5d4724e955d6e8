"""The scene that a run is played in, from whichever kind of file a user has."""

from collections.abc import Callable
from pathlib import Path

from covey.sim.furnish import furnish
from covey.sim.houses import generate_house
from covey.sim.library import Library
from covey.sim.plans import load_plan
from covey.sim.scene import Scene


def open_scene(path: Path | None, seed: int, library: Callable[[], Library]) -> Scene:
    """A JSON plan or a ROS map, or without a path a generated house, furnished from the seed.

    `library` may download, so it is called only once the file is known to be good.
    """
    plan = load_plan(path) if path else generate_house(seed)
    return furnish(plan, library(), seed)
