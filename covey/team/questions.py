"""An operator's questions: what a robot sees, and what became of the candidates for a goal."""

import io
import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Generic, NamedTuple, TypeVar, get_args

from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from covey.agent.knowledge import Address
from covey.comms.records import Record, Stream
from covey.comms.replica import Replica
from covey.coordination.claims import same_object
from covey.coordination.notes import decode
from covey.coordination.reports import ENTRIES, CameraView, Considered, Mark, Reasons, Verdict
from covey.core.errors import CoveyError, InputError, suggest
from covey.core.geometry import Box, Pose
from covey.core.text import shown
from covey.team.visit import Visit

_log = logging.getLogger(__name__)

_HEARD_WITHIN_S = 2.0  # of the first robot
_LEAST_WIDTH_PX = 640  # so that labels can be read
_MOST_PIXELS = 4096**2
_FONT_PX = 13
_LABEL_CHARS = 40
_DETECTED, _KNOWN = (80, 230, 120), (120, 190, 255)

_Answer = TypeVar("_Answer", CameraView, Reasons)


@dataclass(frozen=True, kw_only=True)
class CandidateState:
    """A thing that was weighed for a goal."""

    label: str  # the detector's word for it
    probability: float  # that it is the goal
    checked: bool  # by the second model
    verdict: Verdict
    reason: str  # for the verdict, in a line
    robot: str  # whose word this is
    box: Box | None  # None while that robot's frame is not aligned
    crop: bytes | None = field(default=None, repr=False)  # a JPEG


async def camera(visit: Visit, robot: str) -> bytes:
    """A JPEG of what the robot sees now. Detections are green, and objects that it knows blue."""
    await _hear(visit, robot)
    with visit.asking(cameras=[robot]) as ids:
        answers = _Answers(visit.replica, CameraView, "camera", ids)
        if not await visit.until(lambda: robot in answers.by_robot()):
            raise CoveyError(
                f"{shown(robot)} sent no picture within {visit.timeout_s:g} s. Its link may be "
                "slow: try again, with a longer timeout."
            )
    view = answers.by_robot()[robot].answer
    if view.jpeg is None:
        raise CoveyError(
            f"{shown(robot)} has no picture: it has no camera, or has had no frame from one. If it "
            "should, run `covey doctor` on it."
        )
    return drawn(view.jpeg, view.marks)


async def why(
    visit: Visit, goal_id: str, placements: Mapping[str, Pose]
) -> tuple[CandidateState, ...]:
    """The likeliest first. `placements` puts each robot's frame in the operator's."""
    if goal_id not in (open_ids := [goal.id for goal in visit.knowledge.board.goals]):
        remedy = suggest(goal_id, open_ids) if open_ids else "Add one first."
        raise InputError(f"The team has no goal {goal_id!r}, or it was cancelled. {remedy}")
    with visit.asking(reasons=[goal_id]) as ids:
        answers = _Answers(visit.replica, Reasons, "reasons/", ids)

        def by_robot() -> dict[str, _Filed[Reasons]]:
            filed = answers.all()
            return {each.robot: each for each in filed if each.answer.goal_id == goal_id}

        await visit.until(lambda: by_robot().keys() >= visit.intents().keys() and bool(by_robot()))
    if not by_robot():
        raise visit.nobody_answered()
    if silent := sorted(visit.intents().keys() - by_robot().keys()):
        _log.warning("No answer from %s, so candidates or crops may be missing.", ", ".join(silent))
    return _merged(by_robot().values(), placements)


def drawn(jpeg: bytes, marks: Collection[Mark]) -> bytes:
    try:
        picture: Pillow.Image = Pillow.open(io.BytesIO(jpeg), formats=["JPEG"])
        scale = max(_LEAST_WIDTH_PX / picture.width, 1)
        width, height = round(picture.width * scale), round(picture.height * scale)
        if width * height > _MOST_PIXELS:
            raise OSError(f"it has {picture.width} by {picture.height} pixels")
        picture = picture.convert("RGB").resize((width, height))
    except (OSError, Pillow.DecompressionBombError) as error:
        raise CoveyError(f"The robot's picture cannot be read ({error}). Ask again.") from None
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(_FONT_PX)
    for mark in reversed([*marks]):  # the surest on top
        colour = _KNOWN if mark.score is None else _DETECTED
        left, right = sorted(share * (width - 1) for share in mark.box[::2])
        top, bottom = sorted(share * (height - 1) for share in mark.box[1::2])
        pen.rectangle((left, top, right, bottom), outline=colour, width=2)
        label = shown(mark.label)[:_LABEL_CHARS]
        text = label if mark.score is None else f"{label} {mark.score:.2f}"
        text_px, line_px = pen.textlength(text, font) + 6, _FONT_PX + 4
        x, y = min(left, width - text_px), max(top - line_px, 0)
        pen.rectangle((x, y, x + text_px, y + line_px), fill=colour)
        pen.text((x + 3, y + 1), text, "black", font)
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=85)
    return encoded.getvalue()


async def _hear(visit: Visit, robot: str) -> None:
    """A misspelt name is told soon after the team is heard, and not only at the timeout."""
    hears_team = await visit.until(lambda: bool(visit.intents()))
    if hears_team and await visit.until(lambda: robot in visit.intents(), _HEARD_WITHIN_S):
        return
    if not (others := sorted(visit.intents())):
        raise visit.nobody_answered()
    raise InputError(f"No robot named {robot!r} can be heard. {suggest(robot, others)}")


class _Filed(NamedTuple, Generic[_Answer]):
    robot: str
    frame: str
    answer: _Answer


class _Answers(Generic[_Answer]):
    """The entries whose names begin with `prefix`, and that quote one of `ids`."""

    def __init__(self, replica: Replica, kind: type[_Answer], prefix: str, ids: set[str]) -> None:
        self._replica = replica
        self._kind: type[_Answer] = kind
        self._prefix = prefix
        self._ids = ids
        self._digest = ""
        self._found: dict[tuple[str, str], _Filed[_Answer]] = {}  # by author and key

    def all(self) -> list[_Filed[_Answer]]:
        if (digest := self._replica.digest(Stream.JOURNAL)) != self._digest:
            self._digest = digest
            for record in self._replica.records(Stream.JOURNAL):
                self._read(record)
        return list(self._found.values())

    def by_robot(self) -> dict[str, _Filed[_Answer]]:
        return {each.robot: each for each in self.all()}

    def _read(self, record: Record) -> None:
        try:
            address = Address.of(record.key)
            entry = address.name.startswith(self._prefix) and decode(ENTRIES, record.payload)
        except ValueError:
            return
        if isinstance(entry, self._kind) and self._ids.intersection(entry.inquiries):
            self._found[record.author, record.key] = _Filed(record.author, address.frame, entry)


def _merged(
    answers: Collection[_Filed[Reasons]], placements: Mapping[str, Pose]
) -> tuple[CandidateState, ...]:
    """Robots hold the same objects, but know different ways, and each has only its own crops."""
    words = [(filed, each) for filed in answers for each in filed.answer.candidates]
    words.sort(key=lambda word: (get_args(Verdict).index(word[1].verdict), word[0].robot))
    things: list[_Thing] = []
    for (robot, frame, _), word in words:
        pose = placements.get(frame)
        frame, box = ("", word.box.moved(pose)) if pose else (frame, word.box)
        alike = (t for t in things if t.frame == frame and robot not in t.robots)
        if thing := next((t for t in alike if same_object(t.box, box)), None):
            thing.robots.add(robot)
            thing.state = replace(thing.state, crop=thing.state.crop or word.crop)
        else:
            things.append(_Thing(frame, box, {robot}, _state(word, robot, box if pose else None)))
    return tuple(sorted((thing.state for thing in things), key=lambda each: -each.probability))


@dataclass
class _Thing:
    frame: str  # empty for the operator's
    box: Box
    robots: set[str]  # that have spoken of it
    state: CandidateState


def _state(word: Considered, robot: str, box: Box | None) -> CandidateState:
    return CandidateState(
        label=word.label,
        probability=word.probability,
        checked=word.checked,
        verdict=word.verdict,
        reason=word.reason,
        robot=robot,
        box=box,
        crop=word.crop,
    )
