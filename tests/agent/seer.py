"""A scripted VLM that answers correctly from its pictures alone, and a flat that lets it.

The cameras paint each object in a flat colour, and floor that is far off in another.
"""

import json
import re
from dataclasses import replace

import numpy as np

from covey.core.goals import Goal, encode_jpeg

PAINTS = {
    "toilet": (255, 0, 0),
    "refrigerator": (0, 0, 255),
    "green chair": (0, 255, 0),
    "pink chair": (255, 0, 255),
    "far floor": (0, 255, 255),
}
_FAR_M = 2.2
_CLEAR_SHARE = 0.004  # of a picture


def paint(team, names):
    """`names` has the paint of each object in the scene."""
    world, observe = team.world, team.world.observe

    def painted(robot):
        observation = observe(robot)
        (frame,), truth = observation.frames, world.last_rendering(robot)
        rgb = np.repeat(frame.rgb[..., :1], 3, axis=2)
        rgb[(frame.points()[..., 2] < 0.03) & (truth.depth_m > _FAR_M)] = PAINTS["far floor"]
        for index, name in enumerate(names):
            rgb[truth.object_index == index] = PAINTS[name]
        return replace(observation, frames=(replace(frame, rgb=rgb),))

    world.observe = painted
    return team


def photo_goal(goal_id, name):
    return Goal(
        goal_id, "photo", "IMG_1.jpg", encode_jpeg(np.full((64, 64, 3), PAINTS[name], "u1"), 64)
    )


def pixels_of(name, picture):
    return (abs(np.asarray(picture, int) - PAINTS[name]) < 60).all(axis=-1)


def most_shown(picture):
    return max(PAINTS, key=lambda name: pixels_of(name, picture).sum())


def box_of(name, picture):
    rows, columns = np.nonzero(pixels := pixels_of(name, picture))
    if pixels.mean() < _CLEAR_SHARE / 4:
        return None
    if name == "far floor":  # its farthest part
        rows, columns = (each[rows <= rows.min() + 4] for each in (rows, columns))
    sides = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
    return (1000 * np.divide(sides, pixels.shape[::-1] * 2)).round().astype(int).tolist()


def purpose_of(text):
    return {"You": "language", "Box": "vision"}.get(text.split()[0], "confirmation")


class Seer:
    """A subclass may spoil any of its three answers."""

    def __init__(self):
        self.asked = {"language": [], "vision": [], "confirmation": []}

    def __call__(self, text, pictures):
        self.asked[purpose := purpose_of(text)].append(text)
        said = getattr(self, purpose)(text, pictures)
        return said if isinstance(said, str) else f"Certainly.\n```json\n{json.dumps(said)}\n```"

    def told(self, robot):
        return [text for text in self.asked["language"] if text.startswith(f"You are {robot},")]

    def language(self, text, pictures):
        robot, here = re.search(r"You are (\w+),.*?waypoint (\d+)", text).groups()
        note, count = (
            f"{robot} has searched round waypoint {here}",
            len(re.findall(r"view \d+: ", text.split("\n")[0])),
        )
        views, photos = pictures[:count], iter(pictures[count:])

        def shares(name):
            return np.array([pixels_of(name, view).mean() for view in views])

        for number, words in re.findall(r"- goal (\d+): (.*)", text.split("\n\n")[1]):
            name = most_shown(next(photos)) if "picture labelled" in words else _named(words)
            if name and shares(name).max() > _CLEAR_SHARE:
                view = int(shares(name).argmax()) + 1
                return {"note": note, "action": "stop", "view": view, "goal": int(number)}
        openness = shares("far floor")
        for view in re.findall(r"m away toward view (\d+): you", text):
            openness[int(view) - 1] /= 10
        view = int(openness.argmax()) + 1
        return {"note": note, "action": "go", "view": view, "target": "the far floor"}

    def vision(self, text, pictures):
        name = most_shown(pictures[1]) if len(pictures) > 1 else _named(text)
        return {"box": name and box_of(name, pictures[0])}

    def confirmation(self, text, pictures):
        box = Seer.vision(self, text, pictures)["box"]
        return {"seen": "a painted thing", "is_goal": "yes" if box else "no", "box": box}


def _named(words):
    return next((name for name in PAINTS if name in words), None)
