"""Notes on what is wanted: goals, missions, and what robots make of a command."""

from functools import lru_cache
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator

from covey.coordination.notes.payload import Metres, Name, Payload, Place, Size, Stance
from covey.core.geometry import Box, Pose
from covey.core.goals import MAX_TEXT_CHARS, Goal, GoalKind
from covey.language.automata.automaton import Automaton
from covey.language.automata.compiling import compile_plan
from covey.language.automata.plan import Plan
from covey.language.automata.progress import EventRecord
from covey.language.command import MAX_PROGRAM_CHARS, Command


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
