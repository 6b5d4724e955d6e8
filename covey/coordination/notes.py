"""What robots tell each other about the search. Each note is the payload of one record."""

from functools import lru_cache
from typing import Annotated, Literal, Self, TypeVar

import msgpack
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, field_validator

from covey.core.geometry import Box, Pose
from covey.core.goals import MAX_TEXT_CHARS, Goal, GoalKind
from covey.core.names import NAME_PATTERN
from covey.language.automata.automaton import Automaton
from covey.language.automata.compiling import compile_plan
from covey.language.automata.plan import Plan
from covey.language.automata.progress import EventRecord
from covey.language.command import MAX_PROGRAM_CHARS, Command

Name = Annotated[str, Field(min_length=1, max_length=128)]
MissionName = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$")]
Metres = Annotated[float, Field(ge=-1e8, le=1e8)]
Size = Annotated[float, Field(ge=0, le=30)]
Place = tuple[Metres, Metres]
Stance = tuple[Metres, Metres, float]  # x, y, yaw

STOPPED = "stopped"  # by an operator


class Payload(BaseModel):
    """Unknown fields are ignored, so that a later version can add some."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    def moved(self, new_from_old: Pose) -> Self:
        """The same in another frame."""
        return self

    def _with(self, **fields: object) -> Self:
        return self.model_copy(update=fields)


class GoalNote(Payload):
    note: Literal["goal"] = "goal"
    id: Name
    kind: GoalKind
    text: Annotated[str, Field(min_length=1, max_length=MAX_TEXT_CHARS)]
    photo: bytes | None = None
    category: Name | None = None
    command: bytes | None = None

    @field_validator("command")
    @classmethod
    def _is_sound(cls, command: bytes | None) -> bytes | None:
        if command is not None:
            Command.decode(command)
        return command

    @property
    def goal(self) -> Goal:
        return Goal(self.id, self.kind, self.text, self.photo, self.category, self.command)


class PlanNote(Payload):
    """A mission of several steps, which every robot compiles and runs."""

    note: Literal["plan"] = "plan"
    id: Annotated[str, Field(pattern=r"^[^./]{1,64}$")]  # its steps' goals add to it, after a dot
    text: Annotated[str, Field(min_length=1, max_length=MAX_TEXT_CHARS)]
    plan: bytes
    robot: Name | None = None  # whose left and right

    @field_validator("plan")
    @classmethod
    def _is_sound(cls, plan: bytes) -> bytes:
        _compiled(plan)
        return plan

    @classmethod
    def of(cls, plan_id: str, text: str, plan: Plan, robot: str | None = None) -> Self:
        """`text` only names it to people, so a long one is cut."""
        return cls(id=plan_id, text=text[:MAX_TEXT_CHARS], plan=plan.encode(), robot=robot)

    @property
    def automaton(self) -> Automaton:
        return _compiled(self.plan)


@lru_cache(maxsize=64)
def _compiled(plan: bytes) -> Automaton:
    return compile_plan(Plan.decode(plan))


class EventNote(Payload):
    """Something has happened in a mission: a step is done or undone, or a bell has rung."""

    note: Literal["event"] = "event"
    id: Name
    plan_id: Name
    record: EventRecord


class Cancellation(Payload):
    """The goal or mission is no longer wanted."""

    note: Literal["cancellation"] = "cancellation"
    id: Name  # the goal's or the plan's


class Presumption(Payload):
    """All has been searched, and a mission cannot go on without the thing. Weaker signs will do."""

    note: Literal["presumption"] = "presumption"
    id: Name  # the goal's


class Vantage(Payload):
    """Where a robot stood when it heard a command. "Left" and "nearest" are as from there."""

    note: Literal["vantage"] = "vantage"
    id: Name  # the goal's
    robot: Name
    pose: Stance
    time_s: float  # on its own clock, for whoever scores the run

    def moved(self, new_from_old: Pose) -> Self:
        return self._with(pose=new_from_old @ Pose(*self.pose))


class Heat(Payload):
    """Where a robot believes that a command's place may be. Only operators read it."""

    note: Literal["heat"] = "heat"
    id: Name  # the goal's
    robot: Name
    time_s: float  # on its own clock
    peak: Stance | None  # the likeliest point and the cells' heading. None withdraws it
    height_m: Metres = 0.0  # of that point
    cells: Annotated[bytes, Field(max_length=4096)] = b""  # see coordination.heat

    def moved(self, new_from_old: Pose) -> Self:
        return self._with(peak=self.peak and new_from_old @ Pose(*self.peak))


class Failure(Payload):
    """A goal's program has failed on a robot, so the parser's readings take over."""

    note: Literal["failure"] = "failure"
    id: Name  # the goal's
    robot: Name
    of_correction: bool
    reason: Annotated[str, Field(max_length=1000)]
    is_error: bool  # in the program, which its writer might mend


class Correction(Payload):
    """The LLM's second program for a goal. It takes the place of the first."""

    note: Literal["correction"] = "correction"
    id: Name  # the goal's
    source: Annotated[str, Field(min_length=1, max_length=MAX_PROGRAM_CHARS)]


class Sighting(Payload):
    """Where the thing is that a program chose in a robot's picture."""

    note: Literal["sighting"] = "sighting"
    id: Name  # the goal's
    of_correction: bool
    seen_from: Place
    center: tuple[Metres, Metres, Metres]
    size: tuple[Size, Size, Size]

    @property
    def box(self) -> Box:
        return Box(self.center, self.size)

    def moved(self, new_from_old: Pose) -> Self:
        box, seen_from = self.box.moved(new_from_old), new_from_old.place(self.seen_from)
        return self._with(seen_from=seen_from, center=box.center, size=box.size)


class Claim(Payload):
    """`robot` stood at `pose`, and holds the thing in the box to be the goal."""

    note: Literal["claim"] = "claim"
    id: Name
    goal_id: Name
    robot: Name
    pose: Stance
    time_s: float  # on its own clock, for whoever scores the run
    center: tuple[Metres, Metres, Metres]
    size: tuple[Size, Size, Size]
    probability: Annotated[float, Field(ge=0, le=1)]

    @property
    def box(self) -> Box:
        return Box(self.center, self.size)

    @property
    def made_at(self) -> Pose:
        return Pose(*self.pose)

    def moved(self, new_from_old: Pose) -> Self:
        box = self.box.moved(new_from_old)
        return self._with(pose=new_from_old @ self.made_at, center=box.center, size=box.size)


class Dispute(Payload):
    """The claim no longer stands. A robot withdraws its own claim by disputing it."""

    note: Literal["dispute"] = "dispute"
    id: Name  # the claim's
    reason: Annotated[str, Field(max_length=200)]


class Rejection(Payload):
    """An operator's dispute: the thing claimed is not the goal, and is not to be claimed again."""

    note: Literal["rejection"] = "rejection"
    id: Name  # the claim's


class Crop(Payload):
    """The picture that a claim rests on, as a JPEG."""

    note: Literal["crop"] = "crop"
    id: Name  # the claim's
    jpeg: bytes


class Build(Payload):
    """What a robot's body can do, for teammates that share work with it."""

    width_m: Size
    step_m: Size
    slope_rad: Size
    has_camera: bool
    has_lidar: bool


class Look(Payload):
    """A robot looked at a place, or at a candidate for `goal_id`, and gained nothing."""

    note: Literal["look"] = "look"
    id: Name
    stand: Place
    at: Place
    goal_id: Name | None = None
    robot: Name | None = None  # what one body could not see, another may
    epoch: Annotated[int, Field(ge=0)] = 0  # see perception.records.GoneRecord

    def moved(self, new_from_old: Pose) -> Self:
        return self._with(stand=new_from_old.place(self.stand), at=new_from_old.place(self.at))


class Start(Payload):
    """A robot started here, so nothing hides under its camera's view, which falls by `slope`."""

    note: Literal["start"] = "start"
    id: Name
    pose: Stance
    time_s: float  # on its own clock, for whoever scores the run
    camera_height_m: Size
    slope: Annotated[float, Field(ge=-1e3, le=1e3)]
    robot: Name | None = None
    build: Build | None = None
    mission: Name | None = None
    restarts: Annotated[int, Field(ge=0)] = 0  # of this robot in that mission, before this start

    def moved(self, new_from_old: Pose) -> Self:
        return self._with(pose=new_from_old @ Pose(*self.pose))


class FramePair(Payload):
    """A word on how two frames lie. They are in order of name, and the id is both names."""

    id: Name
    first: Name
    second: Name
    first_from_second: Stance | None


class Alignment(FramePair):
    """What a robot made of the two maps. With no transform, it withdraws an earlier one."""

    note: Literal["alignment"] = "alignment"
    evidence: Annotated[int, Field(ge=0)]  # the maps' size, so the later word has the more
    overlap_m2: Annotated[float, Field(ge=0)]


class Ruling(FramePair):
    """An operator's word, which outranks the robots'. With no transform, the frames stay apart."""

    note: Literal["ruling"] = "ruling"
    revision: Annotated[int, Field(ge=0, lt=2**32)]
    lifted: bool = False  # the robots may work it out again


class Obstacle(Payload):
    """A robot ran into something that it could not see. A life of 0 withdraws it."""

    note: Literal["obstacle"] = "obstacle"
    id: Name
    at: Place
    life_s: Annotated[float, Field(ge=0)]  # from when each reader first reads it

    def moved(self, new_from_old: Pose) -> Self:
        return self._with(at=new_from_old.place(self.at))


class Order(Payload):
    """It is for the robots that it names, or for all if it names none."""

    id: Name
    robots: tuple[Name, ...] = ()

    def is_for(self, robot: str) -> bool:
        return not self.robots or robot in self.robots


class Stop(Order):
    note: Literal["stop"] = "stop"
    cause: Name = STOPPED  # a robot also stops itself


class Resume(Order):
    note: Literal["resume"] = "resume"
    clears: tuple[Name, ...] = ()  # stops and errands, by id
    spares: tuple[Name, ...] = ()  # robots that keep their errand, which had waited for this


class Errand(Order):
    """Leave the work to others, go somewhere, and stay there. It ends with its mission."""

    revision: Annotated[int, Field(ge=0, lt=2**32)] = 0
    behind: tuple[Name, ...] = ()  # the stops that were in force when it was given, by id


class Send(Errand):
    note: Literal["send"] = "send"
    frame: Name
    to: Place  # in that frame, whoever reads it


class Home(Errand):
    note: Literal["home"] = "home"


class Arrival(Payload):
    """The robot has done its errand, and stays where it is."""

    note: Literal["arrival"] = "arrival"
    id: Name
    errand_id: Name
    robot: Name


class Trial(Order):
    """A new mission, for every robot whose config names it or one that it follows."""

    note: Literal["trial"] = "trial"
    mission: MissionName
    follows: Annotated[tuple[MissionName, ...], Field(min_length=1)]  # the oldest first
    builds_on: tuple[MissionName, ...] = ()
    repositioned: bool = False  # the robots have been carried, so their poses are void


class TrialEnd(Order):
    note: Literal["trial-end"] = "trial-end"
    mission: MissionName


Note = (
    (GoalNote | Cancellation | Vantage | Claim | Dispute | Rejection | Crop | Look | Obstacle)
    | (PlanNote | EventNote | Presumption | Heat | Failure | Correction | Sighting)
    | (Start | Alignment | Ruling)
    | (Stop | Resume | Send | Home | Arrival | Trial | TrialEnd)
)


_Decoded = TypeVar("_Decoded")
NOTES: TypeAdapter[Note] = TypeAdapter(Annotated[Note, Field(discriminator="note")])


def encode(payload: Payload) -> bytes:
    return bytes(msgpack.packb(payload.model_dump()))


def decode(kind: TypeAdapter[_Decoded], encoded: bytes) -> _Decoded:
    """Raises ValueError if it is malformed."""
    try:
        return kind.validate_python(msgpack.unpackb(encoded))
    except (TypeError, msgpack.UnpackException) as error:
        raise ValueError(f"not msgpack: {error!r}") from error
