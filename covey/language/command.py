"""What was understood of a sentence, as it crosses the radio inside a goal."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from covey.core.goals import Goal, GoalKind
from covey.language.grounding import is_room
from covey.language.packing import pack, unpack
from covey.language.query import Place, Query, Thing

MAX_READINGS = 4
MAX_PROGRAM_CHARS = 8000
_MAX_BYTES = 16 * 1024


class Script(BaseModel):
    """An LLM's program, and the API that it is written against."""

    model_config = ConfigDict(frozen=True)

    api: Literal["objects", "image"]
    source: Annotated[str, Field(min_length=1, max_length=MAX_PROGRAM_CHARS)]


class Command(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    readings: Annotated[tuple[Query, ...], Field(max_length=MAX_READINGS)]  # the likeliest first
    robot: Annotated[str, Field(min_length=1, max_length=128)] | None = None  # whose left and right
    script: Script | None = None  # if it fails, the readings take over

    def goal(self, goal_id: str, text: str) -> Goal:
        return Goal(goal_id, _kind_of(self.readings), text, command=self.encode())

    def encode(self) -> bytes:
        return pack(self)

    @staticmethod
    @lru_cache(maxsize=256)
    def decode(encoded: bytes) -> "Command":
        """Raises ValueError if it is malformed."""
        return unpack(Command, encoded, _MAX_BYTES)


def command_of(goal: Goal) -> Command | None:
    return Command.decode(goal.command) if goal.command else None


def things_in(target: Thing | Place) -> Iterator[Thing]:
    """The target if it is a thing, and then every anchor, however deep."""
    if isinstance(target, Place):
        anchors = [anchor for clause in target.clauses for anchor in clause.anchors]
    else:
        yield target
        anchors = [anchor for relation in target.relations for anchor in relation.anchors]
        anchors.append(target.pick.anchor if target.pick else None)
    for anchor in filter(None, anchors):
        yield from things_in(anchor)


def _kind_of(readings: Sequence[Query]) -> GoalKind:
    """For a category any instance will do, and so it will for a need."""
    if not readings:
        return "description"
    target = readings[0].target
    if isinstance(target, Place) or is_room(target):
        return "place"
    is_qualified = target.looks or target.relations or target.pick or target.room
    return "description" if is_qualified else "category"
