"""A mission of several steps, as data. This is what crosses the radio; robots compile it."""

import hashlib
from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from covey.core.errors import InputError
from covey.language.packing import pack, unpack
from covey.language.query import Query, Thing

MAX_STEPS = 32
MAX_DEPTH = 8
MAX_STATES = 512
MAX_TRANSITIONS = 8192
MAX_PLAN_BYTES = 32 * 1024
MAX_NAME_CHARS = 32
TOO_MANY_STEPS = f"A mission has up to {MAX_STEPS} steps. Split it into several."

NAME_PATTERN = rf"[a-z0-9][a-z0-9_-]{{0,{MAX_NAME_CHARS - 1}}}"
DONE, UNDONE = "done:", "undone:"  # before a step's name. An outside event has a bare name.

Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$")]
Event = Annotated[str, Field(pattern=f"^({DONE}|{UNDONE})?{NAME_PATTERN}$")]
Order = Literal["sequence", "any_order", "either", "until"]


class PlanError(InputError, ValueError):
    """The plan cannot be run. The message gives the place, the cause and the remedy."""


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True)


class Step(_Part):
    """Work for the team: one robot reaches what `query` asks for or, with none, all go home."""

    name: Name
    said: Annotated[str, Field(min_length=1, max_length=500)]
    query: Query | None = None

    @property
    def can_be_undone(self) -> bool:
        """Only a thing can be taken away."""
        return self.query is not None and isinstance(self.query.target, Thing)


class Wait(_Part):
    """For an event from outside."""

    event: Name


class Group(_Part):
    """An "until" has two parts: what to do meanwhile, and what ends it."""

    order: Order
    parts: Annotated[tuple["Step | Wait | Group", ...], Field(min_length=2, max_length=MAX_STEPS)]


Flow = Step | Wait | Group


class State(_Part):
    name: Name
    active: Annotated[tuple[Name, ...], Field(max_length=MAX_STEPS)] = ()  # steps to work on
    is_final: bool = False


class Transition(_Part):
    source: Name
    event: Event
    target: Name


class Table(_Part):
    """An automaton that is given outright. It starts in its first state."""

    steps: Annotated[tuple[Step, ...], Field(max_length=MAX_STEPS)] = ()
    states: Annotated[tuple[State, ...], Field(min_length=1, max_length=MAX_STATES)]
    transitions: Annotated[tuple[Transition, ...], Field(max_length=MAX_TRANSITIONS)]


class Plan(_Part):
    format: Literal[1] = 1
    body: Flow | Table

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.encode()).hexdigest()[:16]

    def encode(self) -> bytes:
        return pack(self)

    @staticmethod
    def decode(encoded: bytes) -> "Plan":
        """Raises ValueError if it is malformed. Compiling it checks the rest."""
        return unpack(Plan, encoded, MAX_PLAN_BYTES)


def leaves(flow: Flow) -> Iterator[Step | Wait]:
    if isinstance(flow, Group):
        for part in flow.parts:
            yield from leaves(part)
    else:
        yield flow


def depth(flow: Flow) -> int:
    return 1 + max(map(depth, flow.parts)) if isinstance(flow, Group) else 0
