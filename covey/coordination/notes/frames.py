"""Notes on how two robots' frames lie."""

from typing import Annotated, Literal

from pydantic import Field

from covey.coordination.notes.payload import Name, Payload, Stance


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
