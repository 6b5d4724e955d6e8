"""The commands and their labels, which are model-labelled. The splits share no sentence."""

import csv
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from covey.core.geometry import Point2, Pose

DATA = Path(__file__).with_name("data")


class Kind(StrEnum):
    GENERIC = "generic"
    SPECIFIC = "specific"
    RELATIONAL = "relational"
    CONTEXTUAL = "contextual"
    DESCRIPTION = "description"
    PLACE = "place"
    NO_ANSWER = "no answer"


class Reading(StrEnum):
    """What a sentence asks for."""

    THING = "thing"
    NEED = "need"
    PLACE = "place"
    REFUSAL = "refusal"


@dataclass(frozen=True)
class Command:
    """With neither `objects` nor `point`, the right answer is a reason and no motion."""

    sentence: str
    house: int  # its seed
    robot: Pose
    kind: Kind
    reading: Reading
    nouns: tuple[str, ...] = ()  # any may be the head of a thing; none for "whatever is on it"
    objects: tuple[str, ...] = ()  # any is right
    point: tuple[float, ...] = ()  # with a z only where the sentence gives a height
    line: int = 0  # of its split's file

    @property
    def id(self) -> str:
        return f"c{self.line}"

    @property
    def xy(self) -> Point2 | None:
        return (self.point[0], self.point[1]) if self.point else None


def load_commands(split: str) -> list[Command]:
    rows = csv.DictReader((DATA / f"{split}.csv").read_text("utf-8").splitlines())
    return [
        Command(
            sentence=row["sentence"],
            house=int(row["house"]),
            robot=Pose(*map(float, row["robot"].split())),
            kind=Kind(row["kind"]),
            reading=Reading(row["reading"]),
            nouns=tuple(filter(None, row["nouns"].split("|"))),
            objects=tuple(row["objects"].split()),
            point=tuple(map(float, row["point"].split())),
            line=rows.line_num,
        )
        for row in rows
    ]
