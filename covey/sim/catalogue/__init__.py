"""Our labels for the furniture, and the other names that each category goes by.

Both tables are model-labelled, from renders of the models.
"""

import csv
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Label(NamedTuple):
    """`turn_deg` makes the model face +x, and `scale` gives it a household size."""

    id: str
    category: str
    look: str
    turn_deg: int
    scale: float


@cache
def labels() -> tuple[Label, ...]:
    return tuple(
        Label(
            row["id"],
            row["category"],
            row["look"],
            int(row["turn_deg"] or 0),
            float(row["scale"] or 1),
        )
        for row in _rows("models.csv")
    )


def names_of(category: str) -> tuple[str, ...]:
    """The category, its synonyms, and broader names: a coffee table is also a table."""
    return (category, *_other_names().get(category, ()))


@cache
def _other_names() -> dict[str, list[str]]:
    return {row["category"]: row["also"].split("|") for row in _rows("names.csv")}


def _rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((files(__name__) / name).read_text("utf-8").splitlines()))
