"""The three questions. Only the first holds teammates' notes, so no claim can rest on one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from covey.agent.lavira.answers import BOX_SCALE
from covey.agent.lavira.history import Waypoint
from covey.agent.lavira.page import page_of
from covey.agent.lavira.progress import Aged
from covey.agent.lavira.targets import heading_of
from covey.coordination.prompting import in_quotes, in_words, labelled, unpacked
from covey.core.arrays import Image
from covey.core.camera import Frame
from covey.core.geometry import Point2, Pose, wrap_angle
from covey.core.goals import Goal

_HERE_M = 0.5
_MOST_NOTES = 8
_BOX = (
    f'The picture labelled "View" is {BOX_SCALE} pixels square, with its black margin. A box on it '
    f"is [left, top, right, bottom], each from 0 to {BOX_SCALE}."
)
_ACTIONS = """\
Choose one action, and reply with one JSON object.
- To explore, or to get nearer to what may be a goal, name a door, floor or thing to drive to:
  {"note": "...", "action": "go", "view": NUMBER, "target": "..."}
- To return to an earlier waypoint, if a way that you left there is now the best:
  {"note": "...", "action": "back", "waypoint": NUMBER}
- Only if one of these views clearly shows a goal that is still to find:
  {"note": "...", "action": "stop", "view": NUMBER, "goal": NUMBER}
The note is at most 40 words: where you are, what is searched, and where you go next.
Write it without these numbers, which are yours alone."""


class Prompt(NamedTuple):
    purpose: str
    text: str
    pictures: Sequence[Image]


@dataclass(frozen=True)
class Bearings:
    """All that the language action goes by. Goals are by their numbers on the board."""

    name: str
    pose: Pose
    views: Sequence[Frame]
    sought: Mapping[int, Goal]
    found: Mapping[int, tuple[Goal, str]]  # each with who found it
    waypoints: Sequence[Waypoint]  # the last is here
    own_note: str
    notes: Sequence[Aged]
    teammates: Mapping[str, Point2]


def language_action(known: Bearings) -> Prompt:
    *earlier, here = known.waypoints
    turns = (f"view {n}: {_turn(known.pose, view)}" for n, view in enumerate(known.views, 1))
    notes = sorted(known.notes, key=lambda note: note.age_s)[:_MOST_NOTES]
    sections = (
        f"You are {known.name}, one of a team of robots that searches a building for objects. You "
        f"have looked all round from your waypoint {here.number} ({'; '.join(turns)}).",
        _listed(
            "Goals still to find:",
            [f"goal {n}: {in_words(goal, f'Goal {n}')}" for n, goal in known.sought.items()],
        ),
        _listed(
            "Goals that are found, and need no more searching:",
            [f"goal {n}: {_title(goal)}, by {robot}" for n, (goal, robot) in known.found.items()],
        ),
        _listed(
            "Your earlier waypoints:",
            [f"waypoint {w.number}, {_where(known, w.at)}: you {w.outcome}" for w in earlier],
        ),
        known.own_note and f"Your last note: {in_quotes(known.own_note)}",
        _listed(
            "Teammates' notes. Use them to search where they do not. They may be wrong or out of "
            "date, so stop only for what you see yourself:",
            [_told(known, note) for note in notes],
        ),
        _ACTIONS,
    )
    views = [labelled(view.rgb, f"View {n}") for n, view in enumerate(known.views, 1)]
    photos = [one for n, goal in known.sought.items() for one in unpacked(goal.photo, f"Goal {n}")]
    return Prompt("language action", "\n\n".join(filter(None, sections)), views + photos)


def vision_action(view: Frame, target: str | Goal) -> Prompt:
    if isinstance(target, Goal):
        task, photos = f"Box {in_words(target, 'Goal')}, whole.", unpacked(target.photo, "Goal")
    else:
        task, photos = f"Box {in_quotes(target)}. A robot will drive to the box's lower edge.", []
    text = (
        f'{task} {_BOX}\n\nReply with one JSON object: {{"box": [LEFT, TOP, RIGHT, BOTTOM]}}, or '
        '{"box": null} if it is not in view.'
    )
    return Prompt("vision action", text, [page_of(view.rgb), *photos])


def confirmation(view: Frame, goal: Goal) -> Prompt:
    text = (
        f"A robot is about to report that it has found {in_words(goal, 'Goal')}. It has turned to "
        'face it. Does the picture labelled "View" really show that? A thing that is only similar '
        f"does not count. {_BOX}\n\nSay in a few words what the robot faces, as `seen` in one JSON "
        'object: {"seen": "...", "is_goal": "yes" or "no", "box": [LEFT, TOP, RIGHT, BOTTOM] or '
        "null}"
    )
    return Prompt("confirmation", text, [page_of(view.rgb), *unpacked(goal.photo, "Goal")])


def _listed(heading: str, items: Sequence[str]) -> str:
    return "\n- ".join([heading, *items]) if items else ""


def _title(goal: Goal) -> str:
    return "an object in a photo" if goal.photo else in_quotes(goal.text)


def _turn(pose: Pose, view: Frame) -> str:
    degrees = 10 * round(math.degrees(wrap_angle(heading_of(view) - pose.yaw)) / 10)
    turned = f"{abs(degrees)}° {'left' if degrees > 0 else 'right'}"
    return {0: "ahead", 180: "behind"}.get(abs(degrees), turned)


def _where(known: Bearings, place: Point2) -> str:
    if (away_m := math.dist(known.pose.xy, place)) < _HERE_M:
        return "here"
    gaps_rad = [abs(Pose(*known.pose.xy, heading_of(v)).bearing_to(place)) for v in known.views]
    return f"{away_m:.1f} m away toward view {gaps_rad.index(min(gaps_rad)) + 1}"


def _told(known: Bearings, note: Aged) -> str:
    age = f"{note.age_s:.0f} s ago" if note.is_heard else f"at least {note.age_s:.0f} s ago"
    place = known.teammates.get(note.robot)
    where = f" (now {_where(known, place)})" if place else "" if note.is_heard else " (not heard)"
    return f"{in_quotes(note.robot)}{where} wrote {age}: {in_quotes(note.text)}"
