"""GoalVLM's four questions: a caption, the kind of room, a gate, and the frontiers' chances."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from string import ascii_uppercase

import numpy as np

from covey.coordination.briefing import Briefing
from covey.coordination.prompting import in_quotes, labelled
from covey.coordination.replies import json_in, yes_or_no
from covey.coordination.strategies.advised import Steps, answer_to
from covey.coordination.strategies.goalvlm.values import best_view
from covey.coordination.strategies.showing import LEGEND, goals_shown, top_view
from covey.coordination.strategy import Prospect
from covey.core.arrays import Image
from covey.core.camera import Frame
from covey.core.geometry import Point2
from covey.core.goals import Goal

_CAPTION = """\
The picture holds a robot's latest views of one place indoors.
Describe the place and the things in it, in one or two sentences."""
_ROOM = """\
The picture holds a robot's views of a place. It was described thus: {caption}
What kind of room is it? Answer in one to three words."""
_GATE = """\
Picture 1 holds a robot's views of a place. Kind of room: {room}. Description: {caption}
The robot is searching for:
{goals}
Is this place worth searching for any of them? Answer yes or no."""
_RATE = """\
A robot is searching a building for:
{goals}
{scene}Picture 1 is its map. {legend} The robot is the blue dot. \
The red letters are frontiers, beyond which it has not looked:
{frontiers}
Give the probability that each frontier is the best to explore next. \
Answer only with this JSON object, filled in: {{{form}}}"""
_SCENE = "Kind of room that it is in: {room}. Description: {caption}. Worth searching: {gate}.\n"

_HERE_M = 2.0
_QUARTERS = 4
_GAP_PX = 4


@dataclass(frozen=True)
class Scene:
    at: Point2
    time_s: float
    frames: Sequence[Frame]
    caption: str  # in quotes, as is the room
    room: str
    is_worth_searching: bool


def read_scene(briefing: Briefing, goals: Sequence[Goal]) -> Steps[Scene]:
    ask, at, time_s = briefing.counsel.ask, briefing.pose.xy, briefing.now_s
    frames = _views_around(briefing)
    views = _tiled([frame.rgb for frame in frames])
    caption = yield from answer_to(ask("caption", _CAPTION, [views], _caption, 80))
    if caption is None:
        return None
    room = yield from answer_to(ask("room", _ROOM.format(caption=caption), [views], _room, 16))
    if room is None:
        return None
    wanted, photos = goals_shown(goals)
    text = _GATE.format(room=room, caption=caption, goals=wanted)
    gate = yield from answer_to(ask("gate", text, [views, *photos], yes_or_no, 16))
    return None if gate is None else Scene(at, time_s, frames, caption, room, gate)


def rate(
    briefing: Briefing, goals: Sequence[Goal], scene: Scene | None, frontiers: Sequence[Prospect]
) -> Steps[list[float]]:
    """Their chances, which add up to 1."""
    lettered = dict(zip(ascii_uppercase, frontiers, strict=False))
    targets = {letter: each.target for letter, each in lettered.items()}
    pictures, lines = [top_view(briefing.floor, {"": briefing.pose}, targets)], []
    frames = [each.frame for each in briefing.keyframes]
    for letter, each in lettered.items():
        lines.append(f"{letter}: {each.cost_m:.1f} m away, with {each.area_m2:.1f} m² unseen.")
        if view := best_view(frames, np.array(each.target)):
            pictures.append(labelled(view.rgb, f"toward {letter}"))
            lines[-1] += f' See the picture labelled "toward {letter}".'
    wanted, photos = goals_shown(goals)
    text = _RATE.format(
        goals=wanted,
        scene=_described(scene) if scene else "",
        legend=LEGEND,
        frontiers="\n".join(lines),
        form=", ".join(f'"{letter}": <0 to 1>' for letter in lettered),
    )
    read = partial(read_chances, tuple(lettered))
    return (yield from answer_to(briefing.counsel.ask("rate", text, pictures + photos, read, 96)))


def _described(scene: Scene) -> str:
    gate = "yes" if scene.is_worth_searching else "no"
    return _SCENE.format(room=scene.room, caption=scene.caption, gate=gate)


def _views_around(briefing: Briefing) -> list[Frame]:
    """The newest from near here in each quarter of a circle."""
    newest, by_quarter = briefing.keyframes[-1].pose, {}
    for frame, pose in briefing.keyframes:
        if math.dist(pose.xy, newest.xy) < _HERE_M:
            by_quarter[round((newest.yaw - pose.yaw) / math.tau * _QUARTERS) % _QUARTERS] = frame
    return [frame for _, frame in sorted(by_quarter.items())]


def _tiled(pictures: Sequence[Image]) -> Image:
    """Two to a row, in one picture, which costs a model far less than several."""
    height, width = (max(each.shape[axis] for each in pictures) + _GAP_PX for axis in (0, 1))
    rows, columns = math.ceil(len(pictures) / 2), min(len(pictures), 2)
    page = np.zeros((rows * height - _GAP_PX, columns * width - _GAP_PX, 3), np.uint8)
    for number, picture in enumerate(pictures):
        top, left = number // 2 * height, number % 2 * width
        page[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
    return page


def _words(most_chars: int, reply: str) -> str:
    if not re.search(r"[^\W\d_]{2}", reply):
        raise ValueError("it has no words")
    return in_quotes(reply[:most_chars].strip(" .*"))


_caption, _room = partial(_words, 400), partial(_words, 60)


def read_chances(letters: Sequence[str], reply: str) -> list[float]:
    """Percentages and "Frontier A" will do, and a frontier that is left out has no chance."""
    said = json_in(reply)
    match list(said.values()):
        case [dict(wrapped)]:
            said = wrapped
    given = {key.upper().removeprefix("FRONTIER").strip(" _"): value for key, value in said.items()}
    chances = [float(str(given.get(letter) or 0).removesuffix("%")) for letter in letters]
    if min(chances) < 0 or not 0 < sum(chances) < math.inf:
        raise ValueError("it gives no probabilities")
    return [chance / sum(chances) for chance in chances]
