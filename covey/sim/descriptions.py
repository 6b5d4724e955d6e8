"""Words that pick out one object and no other, with a margin that would satisfy a person."""

import re
from collections.abc import Sequence

import numpy as np
import shapely

from covey.core.geometry import Pose
from covey.sim.naming import gap_m, objects_meant
from covey.sim.scene import Scene, SceneObject

_BESIDE_M = 0.5
_NOT_BESIDE_M = 1.5  # between the two, people would disagree
_LANDMARK_M = 0.45  # the least height or width of a neighbour that is worth naming
_FLAT_M = 0.15
_LEVEL_M = 0.1
_MODIFIERS = {"and", "dark", "light"}
# People disagree about which word of a row fits a thing, so they tell nothing apart.
_SHADES = (
    {"white", "cream", "beige"},
    {"beige", "light wooden", "wicker"},
    {"brown", "wooden", "wicker", "chocolate", "clay"},
    {"grey", "silver", "metal", "stone"},
    {"black", "dark grey", "dark blue", "dark brown"},
)


def unique_description(thing: SceneObject, objects: Sequence[SceneObject]) -> str | None:
    """A phrase like "the green chair", if no other chair is even partly green."""
    if not thing.look or any(
        may_look_alike(thing.look, rival.look) for rival in distractors(thing, objects)
    ):
        return None
    return f"the {thing.look} {thing.category}"


def neighbour_description(thing: SceneObject, scene: Scene) -> str | None:
    """A phrase like "the green chair beside the desk", if no other such chair is near any desk.

    The look is left out where it would give the answer away, so whenever `thing` has distractors
    the neighbour is needed.
    """
    rivals = distractors(thing, scene.objects)
    alike = [rival for rival in rivals if may_look_alike(thing.look, rival.look)]
    if thing.look and (alike or not rivals):
        subject, rivals = f"the {thing.look} {thing.category}", alike
    else:
        subject = f"the {thing.category}"
    for other in sorted(scene.objects, key=lambda other: gap_m(thing, other)):
        if gap_m(thing, other) > _BESIDE_M:
            break
        namesakes = objects_meant(other.category, scene.objects)
        if thing in namesakes or not (relation := _relation(thing, other, scene)):
            continue
        if all(gap_m(rival, each) >= _NOT_BESIDE_M for rival in rivals for each in namesakes):
            return f"{subject} {relation} the {other.category}"
    return None


def neighbour_named(description: str) -> str | None:
    """The "desk" of "the green chair beside the desk"."""
    match = re.search(r" (?:beside|on) the (.+)", description)
    return match[1] if match else None


def might_fit(description: str, thing: SceneObject, objects: Sequence[SceneObject]) -> bool:
    """Whether anyone could take one of `objects` for what was described in another flat."""
    alike = objects_meant(thing.category, objects)
    if description.startswith(f"the {thing.look} {thing.category}"):
        alike = tuple(other for other in alike if may_look_alike(thing.look, other.look))
    if neighbour := neighbour_named(description):
        anchors = objects_meant(neighbour, objects)
        return any(gap_m(other, each) < _NOT_BESIDE_M for other in alike for each in anchors)
    return bool(alike)


def distractors(thing: SceneObject, objects: Sequence[SceneObject]) -> list[SceneObject]:
    """The other objects that go by its category's name."""
    return [other for other in objects_meant(thing.category, objects) if other is not thing]


def may_look_alike(look: str, other: str) -> bool:
    if (set(look.split()) & set(other.split())) - _MODIFIERS:
        return True
    return any(
        any(shade in look for shade in row) and any(shade in other for shade in row)
        for row in _SHADES
    )


def _relation(thing: SceneObject, other: SceneObject, scene: Scene) -> str | None:
    """How `thing` stands to `other`, if that is plain to see and `other` makes a landmark."""
    if max(other.box.size) < _LANDMARK_M or other.box.size[2] < _FLAT_M:
        return None
    under_m = thing.box.low[2]
    if abs(under_m - other.box.low[2]) < _LEVEL_M:
        same_room = scene.plan.floor.covers(shapely.LineString([thing.box.xy, other.box.xy]))
        is_close = _footprint(thing).distance(_footprint(other)) <= _BESIDE_M
        return "beside" if same_room and is_close else None
    rests = other.box.center[2] < under_m < other.box.high[2] + _LEVEL_M / 2
    return "on" if rests and _footprint(other).contains(shapely.Point(thing.box.xy)) else None


def _footprint(thing: SceneObject) -> shapely.Polygon:
    """Its rectangle on the floor, which its box overstates along a slanted wall."""
    axes = Pose(0, 0, thing.yaw).matrix()[:2, :2]
    points = thing.mesh.corners[..., :2].reshape(-1, 2) @ axes
    (x0, x1), (y0, y1) = ((column.min(), column.max()) for column in points.T)
    return shapely.Polygon(np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]]) @ axes.T)
