"""The scene that a run is played in, from whichever kind of file a user has."""

from collections.abc import Callable
from pathlib import Path

from covey.sim.buildings import Up, open_building
from covey.sim.furnish import furnish
from covey.sim.gltf import SUFFIXES
from covey.sim.houses import generate_house
from covey.sim.library import Library
from covey.sim.plans import load_plan
from covey.sim.scene import Scene


def is_building(path: Path | None) -> bool:
    return path is not None and path.suffix.lower() in SUFFIXES


def open_scene(
    path: Path | None, seed: int, library: Callable[[], Library], up: Up | None = None
) -> Scene:
    """A glTF building as it is, or a plan, a map or a generated house furnished from the seed.

    `library` may download, so it is called only once the file is known to be good.
    """
    if path and is_building(path):
        return open_building(path, up)
    plan = load_plan(path) if path else generate_house(seed)
    return furnish(plan, library(), seed)
