"""How well each subject stands in a relation to a set of anchors."""

from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Ints
from covey.language.grounding import orders, relations
from covey.language.grounding.boxes import Boxes, Layout
from covey.language.grounding.relations import HOLDS
from covey.language.query import Relation

_UNPLACED = {
    "on": relations.on,
    "in": relations.inside,
    "under": relations.under,
    "above": relations.above,
    "near": relations.near,
    "facing": relations.facing,
}
_SIDES = ("left of", "right of", "in front of", "behind")
_COMPARISONS = {
    "taller than": ("height", np.greater),
    "shorter than": ("height", np.less),
    "bigger than": ("size", np.greater),
    "smaller than": ("size", np.less),
}
_FAR_M = 2.0  # the gap from which "far from" holds
_CEILING_M = 1.9
_LOOSELY = 0.3


class Group(NamedTuple):
    """Some of the layout's objects. The robot's row is -1."""

    rows: Ints
    boxes: Boxes
    weights: Floats
    is_anything: bool = False  # they were not named: "with nothing on it"


class Fits(NamedTuple):
    """For each subject: whether the relation holds, and that weighed by the anchor's own fit."""

    plain: Floats
    weighed: Floats


def fits(relation: Relation, subjects: Group, anchors: list[Group], layout: Layout) -> Fits:
    """Before any negation."""
    if relation.link == "between":
        return _between(subjects, anchors, layout)
    joined = np.maximum.reduce if relation.either else np.minimum.reduce
    if relation.link == "far from":
        far = joined([_far(subjects, one, relation.distance_m) for one in anchors])
        return Fits(far, far)
    if relation.at_least > 1 or relation.at_most is not None:
        counted = counts(relation, subjects, anchors[0], layout)
        is_enough = (counted >= relation.at_least) & (counted <= (relation.at_most or np.inf))
        return Fits(1.0 * is_enough, 1.0 * is_enough)
    pairs = [_pairs(relation, subjects, one, layout) for one in anchors]
    weighed = [(fit * one.weights).max(axis=1) for fit, one in zip(pairs, anchors, strict=True)]
    return Fits(joined([fit.max(axis=1) for fit in pairs]), joined(weighed))


def counts(relation: Relation, subjects: Group, anchors: Group, layout: Layout) -> Ints:
    """How many anchors each has. A chair between two tables counts for the nearer."""
    pairs = _pairs(relation, subjects, anchors, layout)[:, anchors.weights >= HOLDS]
    return np.asarray(((pairs >= HOLDS) & (pairs >= 0.97 * pairs.max(axis=0))).sum(axis=1))


def to_building(relation: Relation, subjects: Group, layout: Layout) -> Floats:
    """For an anchor among `BUILDING_PARTS` that is not listed. Height and support tell a little."""
    name, heights_m = relation.anchors[0].name, subjects.boxes.low[:, 2] - layout.floor_m
    if name in ("floor", "ground"):
        return np.asarray(np.interp(heights_m, (0.1, 0.3), (1, 0)))
    if relation.link != "on" or name not in ("wall", "ceiling"):
        return np.full(len(heights_m), HOLDS)  # it cannot be checked, so nothing is excluded
    everything = Group(np.arange(len(layout.boxes)), layout.boxes, np.ones(len(layout.boxes)))
    supported = _pairs(Relation(link="on"), subjects, everything, layout).max(axis=1)
    hanging = (1 - supported) * (heights_m > 0.3)
    is_overhead = subjects.boxes.centers[:, 2] - layout.floor_m > _CEILING_M
    overhead, lower = (1.0, 0.0) if name == "ceiling" else (0.6, 1.0)
    return np.asarray(hanging * np.where(is_overhead, overhead, lower))


def _pairs(relation: Relation, subjects: Group, anchors: Group, layout: Layout) -> Floats:
    """Of shape (subjects, anchors). Nothing is its own anchor."""
    if relation.reversed:
        theirs = _pairs(relation.model_copy(update={"reversed": False}), anchors, subjects, layout)
        return _shared_out(theirs.T) if relation.link in _SIDES else theirs.T
    link, distance_m = relation.link, relation.distance_m
    is_other = subjects.rows[:, None] != anchors.rows
    if link == "is":
        return np.asarray(~is_other * (anchors.weights >= HOLDS), float)
    if link in _COMPARISONS:
        by, exceeds = _COMPARISONS[link]
        own, others = orders.measured(by, subjects.boxes), orders.measured(by, anchors.boxes)
        return np.asarray(exceeds(own[:, None], others), float)
    if link == "with":
        return _with(subjects, anchors)
    if link == "near" and distance_m is not None:
        return np.asarray(relations.within(subjects.boxes, anchors.boxes, distance_m) * is_other)
    if link in _SIDES:
        pairs = relations.beside(link, subjects.boxes, anchors.boxes, layout)
    else:
        pairs = _UNPLACED.get(link, relations.near)(subjects.boxes, anchors.boxes)
    if distance_m is not None:
        off_m = subjects.boxes.distances_m(anchors.boxes.xy) - distance_m
        pairs = pairs / (1 + (off_m / (0.3 + 0.2 * distance_m)) ** 2)
    return np.asarray(pairs * is_other)


def _with(subjects: Group, anchors: Group) -> Floats:
    """A table with a lamp carries it, if any table does. A table with chairs has them round it."""
    is_other = subjects.rows[:, None] != anchors.rows
    carried = relations.on(anchors.boxes, subjects.boxes).T * is_other
    if anchors.is_anything:
        return np.asarray(carried)
    close = relations.near(subjects.boxes, anchors.boxes) * is_other
    if (is_carried := carried.max(axis=0) >= HOLDS).any():
        return np.asarray(np.where(is_carried, carried, _LOOSELY * close))
    held = relations.inside(anchors.boxes, subjects.boxes).T
    return _shared_out(np.maximum(close, held))


def _shared_out(pairs: Floats) -> Floats:
    """An anchor belongs to the subject that it fits best, and only loosely to any other."""
    return np.asarray(pairs * np.where(pairs >= 0.9 * pairs.max(axis=0), 1.0, _LOOSELY))


def _far(subjects: Group, anchors: Group, distance_m: float | None) -> Floats:
    """From every one of the anchors."""
    is_other = subjects.rows[:, None] != anchors.rows
    if distance_m is not None:
        apart_m = np.where(is_other, subjects.boxes.distances_m(anchors.boxes.xy), np.inf)
        return np.asarray(1.0 * (apart_m.min(axis=1) > distance_m))
    gaps_m = np.where(is_other, relations.gaps_m(subjects.boxes, anchors.boxes), np.inf)
    return np.asarray(1 - 1 / (1 + gaps_m.min(axis=1) / _FAR_M))


def _between(subjects: Group, anchors: list[Group], layout: Layout) -> Fits:
    first, second = anchors[0], anchors[-1]
    if len(anchors) == 1 and len(first.rows) == 1:
        second = robot_group(layout)
    is_first, is_second = (1.0 * (subjects.rows[:, None] != one.rows) for one in (first, second))
    boxes = subjects.boxes, first.boxes, second.boxes
    return Fits(
        relations.between(*boxes, (is_first, is_second)),
        relations.between(*boxes, (is_first * first.weights, is_second * second.weights)),
    )


def robot_group(layout: Layout) -> Group:
    return Group(np.array([-1]), layout.robot_box, np.ones(1))
