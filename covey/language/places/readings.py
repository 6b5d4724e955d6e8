"""Chooses the objects that a place's anchors may be, and how likely each choice is."""

from typing import NamedTuple

import numpy as np

from covey.language.grounding import Boxes, Matcher, NoAnswerError, is_room
from covey.language.grounding.links import Group
from covey.language.places.belief import PlaceBelief, Reading
from covey.language.places.kernels import compose
from covey.language.query import Clause, Place, Thing

_MOST_CHOICES = 64  # kept while anchors are added
_MOST_READINGS = 8
# What a metre costs a choice, in log odds: from the robot, and from the place's first anchor.
_RANGE_COST, _SPREAD_COST = 0.1, 0.4
_SURE_FIT = 3.0  # how much more than distance an anchor's own fit counts

# An anchor, and how many times its clause has already named it: "between the two chairs".
_Slot = tuple[Thing | None, int]


class _Choice(NamedTuple):
    log_prior: float
    indices: tuple[int, ...]  # into each slot's group


def locate(place: Place, matcher: Matcher) -> PlaceBelief:
    """An anchor that several clauses name is the same object in each."""
    named = {anchor for clause in place.clauses for anchor in clause.anchors}
    groups = {anchor: matcher.anchors(anchor) for anchor in (*sorted(named, key=repr), None)}
    slots_of = [_slots(clause, groups) for clause in place.clauses]
    slots = list(dict.fromkeys(slot for each in slots_of for slot in each))
    choices = _choices([groups[anchor] for anchor, _ in slots], matcher)
    if not choices:
        raise NoAnswerError("its anchors are one and the same object")
    readings, clauses = [], tuple(map(_in_room, place.clauses))
    for choice in choices[:_MOST_READINGS]:
        boxes: dict[_Slot, Boxes] = {
            slot: groups[slot[0]].boxes[[index]]
            for slot, index in zip(slots, choice.indices, strict=True)
        }
        anchors = tuple(tuple(boxes[slot] for slot in each) for each in slots_of)
        readings.append(
            Reading(
                compose(clauses, anchors, matcher.layout),
                choice.log_prior,
                choice.log_prior + _RANGE_COST * float(matcher.layout.ranges_m(anchors[0][0])[0]),
                clauses,
                anchors,
                is_room=all(map(_is_into_room, place.clauses)),
            )
        )
    return PlaceBelief(tuple(readings), matcher.layout)


def is_from_robot(place: Place) -> bool:
    """Whether it counts from the robot itself, as "2 m ahead of you" does."""
    first = place.clauses[0]
    is_heading = first.link == "toward" and len(first.anchors) == 1
    return is_heading or not first.anchors or first.anchors[0] is None


def _slots(clause: Clause, groups: dict[Thing | None, Group]) -> list[_Slot]:
    anchors = list(clause.anchors or (None,))
    if _is_into_room(clause):
        return [(anchors[0], 0)] * 2
    if len(anchors) == 1 and clause.link in ("toward", "between"):
        is_pair = clause.link == "between" and len(groups[anchors[0]].rows) > 1
        anchors.insert(0, anchors[0] if is_pair else None)
    return [(anchor, anchors[:index].count(anchor)) for index, anchor in enumerate(anchors)]


def _is_into_room(clause: Clause) -> bool:
    anchor = clause.anchors[0] if len(clause.anchors) == 1 else None
    is_at = clause.link in ("near", "on") and clause.distance_m is None
    return is_at and anchor is not None and is_room(anchor)


def _in_room(clause: Clause) -> Clause:
    """Being at a room is being in its middle."""
    return clause.model_copy(update={"link": "between"}) if _is_into_room(clause) else clause


def _choices(groups: list[Group], matcher: Matcher) -> list[_Choice]:
    """The likeliest first. Anchors are likelier near the robot, and near each other."""
    choices = [_Choice(0.0, ())]
    for number, group in enumerate(groups):
        own = _SURE_FIT * np.log(group.weights)
        if number == 0:
            logs = (own - _RANGE_COST * matcher.layout.ranges_m(group.boxes))[None]
        else:
            firsts = groups[0].boxes[[choice.indices[0] for choice in choices]]
            logs = own - _SPREAD_COST * firsts.distances_m(group.boxes.xy)
        for row, choice in enumerate(choices):
            taken = [one.rows[index] for one, index in zip(groups, choice.indices, strict=False)]
            is_taken = np.isin(group.rows, taken) & (group.rows >= 0)
            logs[row] = np.where(is_taken, -np.inf, logs[row] + choice.log_prior)
        best = np.argsort(-logs, axis=None, kind="stable")[:_MOST_CHOICES]
        choices = [
            _Choice(float(logs[row, index]), (*choices[row].indices, int(index)))
            for row, index in zip(*np.unravel_index(best, logs.shape), strict=True)
            if np.isfinite(logs[row, index])
        ]
        if not choices:
            break
    return choices
