"""The generated houses that the commands speak of.

Labels name objects by id, so each house's objects are kept as they were when it was labelled, in an
`objects.json`. A simulator that has since changed is then refused, and cannot shift a score.
"""

from functools import cache

import numpy as np

from covey.bench.language.commands import DATA
from covey.core.errors import CoveyError
from covey.core.geometry import wrap_angle
from covey.deploy.known_objects import read_setting
from covey.language.setting import Item
from covey.sim.library import Library
from covey.sim.meanings import true_items
from covey.sim.scene import Scene
from covey.sim.stages import open_scene

_ROUNDING = 0.002  # of the files' metres and radians


@cache
def labelled_items(seed: int) -> tuple[Item, ...]:
    return read_setting(DATA / f"house-{seed}.json").items


def rebuild(seed: int, library: Library) -> Scene:
    """The house for the simulator, if it still holds what was labelled."""
    scene = open_scene(None, seed, lambda: library)
    labelled, built = labelled_items(seed), true_items(scene)
    changed = [was for was, now in zip(labelled, built, strict=False) if not _is_same(was, now)]
    if not changed and len(labelled) == len(built):
        return scene
    change = f"it has {len(built)} objects and not {len(labelled)}"
    if changed:
        change = f"the {changed[0].label} {changed[0].id} differs"
    raise CoveyError(
        f"House {seed}, furnished from {library.name}, is not the one that the commands were "
        f"labelled on: {change}. They need the Sweet Home 3D furniture, and new labels if that "
        "or the generator has changed."
    )


def _is_same(was: Item, now: Item) -> bool:
    moved_m = np.subtract(was.box.center + was.box.size, now.box.center + now.box.size)
    turned_rad = wrap_angle((was.yaw or 0.0) - (now.yaw or 0.0))
    is_alike = (was.id, was.label, was.attributes) == (now.id, now.label, now.attributes)
    return is_alike and bool(np.abs([*moved_m, turned_rad]).max() <= _ROUNDING)
