"""What operators ask of robots, and what robots tell them. No robot's work depends on any of it.

A question is an operator's intent, so it lapses when the operator has gone. All else is a record of
the journal, which robots relay and store but do not read. Times are on the author's own clock.
"""

from typing import Annotated, Literal, Self

from pydantic import Field, TypeAdapter

from covey.coordination.notes import Metres, Name, Payload, Place, Size, Stance
from covey.core.geometry import Box, Pose

MAX_LINE_CHARS = 300

Line = Annotated[str, Field(max_length=MAX_LINE_CHARS)]
Share = Annotated[float, Field(ge=0, le=1)]
# What has become of a candidate. Where robots differ, the one that is listed first is believed.
Verdict = Literal[
    "rejected",
    "claimed",
    "gone",
    "pursued",
    "pending",
    "out of reach",
    "outranked",
    "failed check",
    "too unlikely",
]


def line(text: str) -> str:
    """Cut to fit a `Line`."""
    return text if len(text) <= MAX_LINE_CHARS else f"{text[: MAX_LINE_CHARS - 3]}..."


class Inquiry(Payload):
    """While any is live, every robot keeps its `Report` fresh. Each id is answered once."""

    inquiry: Name  # an id, which answers quote
    cameras: Annotated[tuple[Name, ...], Field(max_length=32)] = ()  # by robot
    reasons: Annotated[tuple[Name, ...], Field(max_length=8)] = ()  # by goal id


class Report(Payload):
    entry: Literal["report"] = "report"
    time_s: float
    why: Line
    goals: dict[Name, Name]  # the status of each
    frontiers: tuple[tuple[Metres, Metres, Share], ...]  # x, y, score
    battery: Share | None
    sent_bytes_per_s: float
    neighbours: tuple[Name, ...]
    troubles: tuple[Line, ...]

    def moved(self, new_from_old: Pose) -> Self:
        place = new_from_old.place
        return self._with(frontiers=tuple((*place((x, y)), s) for x, y, s in self.frontiers))


class Mark(Payload):
    """A thing in a picture."""

    label: Line
    score: Share | None  # the detector's, or None for a known object that is in view
    box: tuple[Share, Share, Share, Share]  # left, top, right, bottom


class CameraView(Payload):
    """What all of a robot's cameras see, side by side."""

    entry: Literal["camera"] = "camera"
    inquiries: tuple[Name, ...]  # that it answers
    age_s: float  # of its oldest part, when it was written
    jpeg: bytes | None  # None from a robot that has no camera, or has had no picture from one
    marks: tuple[Mark, ...]


class Considered(Payload):
    label: Line
    center: tuple[Metres, Metres, Metres]
    size: tuple[Size, Size, Size]
    probability: Share
    checked: bool
    verdict: Verdict
    reason: Line
    crop: bytes | None  # only the robot that saw it best has one

    @property
    def box(self) -> Box:
        return Box(self.center, self.size)

    def moved(self, new_from_old: Pose) -> Self:
        box = self.box.moved(new_from_old)
        return self._with(center=box.center, size=box.size)


class Reasons(Payload):
    """The candidates that a robot weighed for a goal, best first."""

    entry: Literal["reasons"] = "reasons"
    goal_id: Name
    inquiries: tuple[Name, ...]  # that it answers
    candidates: tuple[Considered, ...]

    def moved(self, new_from_old: Pose) -> Self:
        return self._with(candidates=tuple(each.moved(new_from_old) for each in self.candidates))


class Moment(Payload):
    time_s: float
    pose: Stance
    driven_m: float
    state: Name
    paused: Name | None
    goal_id: Name | None
    target: Place | None
    returning: Name | None = None
    ground_m: Metres = 0.0
    why: Line | None = None  # None while it is as in the moment before

    def moved(self, new_from_old: Pose) -> Self:
        target = self.target and new_from_old.place(self.target)
        return self._with(pose=new_from_old @ Pose(*self.pose), target=target)


class Leg(Payload):
    """A few seconds of a robot's run. Together they give its trail, and let the run be played."""

    entry: Literal["leg"] = "leg"
    number: int
    moments: tuple[Moment, ...]
    # A tile, and a bit for each block of it in which the robot has now first seen a surface.
    mapped: tuple[tuple[int, int, int, int], ...]
    # When it first held each note, and first shared each of its own objects, by name.
    learnt: tuple[tuple[float, Line], ...]
    goals: tuple[tuple[float, Name, Name], ...] = ()  # when each goal took on a status
    radius_m: Size = 0.0
    height_m: Size = 0.0

    def moved(self, new_from_old: Pose) -> Self:
        """`mapped` stays in the author's frame."""
        return self._with(moments=tuple(each.moved(new_from_old) for each in self.moments))


class Setup(Payload):
    """What a robot ran with."""

    entry: Literal["setup"] = "setup"
    config: str  # as TOML
    versions: dict[str, str]


Entry = Report | CameraView | Reasons | Leg | Setup
ENTRIES: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="entry")])
