"""Reading the model's replies. Each reader raises ValueError for one that cannot be acted on."""

from collections.abc import Mapping
from typing import NamedTuple

from covey.coordination.replies import choice_in, json_in, judgement_in, remark_in
from covey.core.goals import Goal

BOX_SCALE = 1000
_BOX_KEYS = ("box", "bbox", "bbox_2d")  # a model may keep to the one that it was trained on

Shares = tuple[float, float, float, float]  # of a picture: left, top, right, bottom


class Go(NamedTuple):
    view: int  # from 0
    target: str


class GoBack(NamedTuple):
    waypoint: int


class StopAt(NamedTuple):
    view: int
    goal: Goal


class LanguageAction(NamedTuple):
    note: str
    action: Go | GoBack | StopAt


class Confirmation(NamedTuple):
    is_goal: bool
    seen: str
    box: Shares | None


def read_language_action(
    reply: str, view_count: int, waypoints: range, sought: Mapping[int, Goal]
) -> LanguageAction:
    said = json_in(reply)
    note, views = remark_in(said, "note"), {view + 1: view for view in range(view_count)}
    match str(said.get("action")).strip().lower():
        case "go":
            return LanguageAction(
                note, Go(choice_in(said, "view", views), remark_in(said, "target"))
            )
        case "back":
            earlier = {number: number for number in waypoints}
            return LanguageAction(note, GoBack(choice_in(said, "waypoint", earlier)))
        case "stop":
            stop = StopAt(choice_in(said, "view", views), choice_in(said, "goal", sought))
            return LanguageAction(note, stop)
    raise ValueError("its action is not go, back or stop")


def read_vision_action(reply: str) -> list[Shares]:
    """One box, or none if the model does not see the target."""
    said = json_in(reply)
    if said.keys().isdisjoint(_BOX_KEYS):
        raise ValueError("it has no box")
    return [box] if (box := _box_in(said)) else []


def read_confirmation(reply: str) -> Confirmation:
    said = json_in(reply)
    is_goal = judgement_in(said) == "yes"
    return Confirmation(is_goal, remark_in(said, "seen"), _box_in(said) if is_goal else None)


def _box_in(said: Mapping[str, object]) -> Shares | None:
    box = next(filter(None, map(said.get, _BOX_KEYS)), None)
    match box:
        case None | [0, 0, 0, 0]:
            return None
        case [list(first), *_]:  # some models always give a list of boxes
            return _shares(first)
    return _shares(box)


def _shares(box: object) -> Shares:
    """Some models give fractions, whatever they are asked for."""
    match box:
        case [int() | float(), int() | float(), int() | float(), int() | float()] if all(
            0 <= side <= BOX_SCALE for side in box
        ):
            left, top, right, bottom = (side / (BOX_SCALE if max(box) > 1 else 1) for side in box)
            if left < right and top < bottom:
                return left, top, right, bottom
    raise ValueError(f"its box is not [left, top, right, bottom], from 0 to {BOX_SCALE}")
