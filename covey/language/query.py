"""What a sentence asks for, as data. It is small, so that it can cross the radio.

A `Thing` is a noun phrase. Its `name`, `looks` and `relations` each narrow the candidates, and its
`pick` then chooses among those that are left. Anchors are things too, so phrases nest.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Words = Annotated[str, Field(min_length=1, max_length=64)]
Metres = Annotated[float, Field(ge=0, le=1e4)]

# Sides are as seen from the robot. Front and back follow an anchor's yaw where it has one.
Direction = Literal["left of", "right of", "in front of", "behind", "above", "under"]
Comparison = Literal["taller than", "shorter than", "bigger than", "smaller than"]
Link = Literal[
    Direction, Comparison, "on", "in", "near", "far from", "with", "between", "facing", "is"
]
Measure = Literal[
    "distance",  # from the anchor, or else from the robot
    "left to right",
    "size",
    "height",  # how tall it is
    "length",
    "elevation",  # how high up it is
    "count",  # of the things that stand in the pick's relation to it
]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Look(_Part):
    """A colour, material, shape or size: "red", "wooden", "large"."""

    word: Words
    negated: bool = False


class Suited(_Part):
    """A kind of thing that would meet a need. With these, a robot needs no model of sentences."""

    name: Words
    fit: Annotated[float, Field(gt=0, le=1)]  # the best has 1


class Relation(_Part):
    """How a thing stands to others. With no anchor it is to the robot: "the chair on my left".

    "between" has two anchors, or one of which any two will do. `at_least` and `at_most` count the
    anchors that fit: "with two lamps" has both at 2. "without" is a negated "with".
    When `reversed`, it is the anchor that stands so to the thing: "with a lamp on it".
    "is" holds for the anchor itself, and is negated in "not the one nearest the door".
    """

    link: Link
    anchors: Annotated[tuple["Thing", ...], Field(max_length=2)] = ()
    negated: bool = False
    reversed: bool = False
    either: bool = False  # one of the two anchors will do: "by the sofa or the bed"
    at_least: Annotated[int, Field(ge=1)] = 1
    at_most: Annotated[int, Field(ge=1)] | None = None
    distance_m: Metres | None = None  # the bound of "within 2 m of", or of "over 2 m from"


class Pick(_Part):
    """One of several, by its place in an order. 1 is the least, -1 the greatest, and 0 the middle.

    So "second from the right" is ("left to right", -2), and "nearest" is ("distance", 1).
    """

    by: Measure
    rank: Annotated[int, Field(ge=-99, le=99)]
    anchor: "Thing | None" = None
    link: Link = "with"  # for a count of the anchor's kind
    reversed: bool = False  # as in a relation: "the most books on it"


class Thing(_Part):
    """With neither `name` nor `need`, anything will do: "whatever is on the desk"."""

    name: Words | None = None  # singular and in lower case, with typos mended
    need: Annotated[str, Field(min_length=1, max_length=500)] | None = None  # as it was said
    suited: Annotated[tuple[Suited, ...], Field(max_length=8)] = ()  # to the need, best first
    looks: Annotated[tuple[Look, ...], Field(max_length=16)] = ()
    relations: Annotated[tuple[Relation, ...], Field(max_length=16)] = ()
    pick: Pick | None = None
    room: Words | None = None  # the kind that it is in: "kitchen"


class Clause(_Part):
    """One of MAPG's kernels. With no anchor it is from the robot: "2 m to my left".

    "between" has two anchors, and "toward" has the one to start from and the one to head for.
    An anchor that is None is the robot. One may name a room, as a `Thing` with only a `room`.
    """

    link: Literal[Direction, "near", "on", "between", "toward", "away from"]
    anchors: Annotated[tuple[Thing | None, ...], Field(max_length=2)] = ()
    distance_m: Metres | None = None  # from the first anchor's centre


class Place(_Part):
    clauses: Annotated[tuple[Clause, ...], Field(min_length=1, max_length=8)]


class Query(_Part):
    """In a command, evidence against a candidate excludes it. A description's details only rank."""

    target: Thing | Place
    is_description: bool = False


class Refusal(_Part):
    """A sentence that asks for no motion."""

    reason: str


for _model in (Relation, Pick):
    _model.model_rebuild()
