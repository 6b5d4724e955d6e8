"""Words for what is found in homes and offices.

A box that fits one of them is an object, the best one is its label, and a goal has to beat the
others. Goals themselves may use any words. The sizes and rooms in `vocabulary.csv` are
model-labelled, from common knowledge.
"""

import csv
import hashlib
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np

from covey.core.arrays import Floats, Ints, Mask
from covey.models.catalogue import MODELS, models_folder

_TABLE = list(csv.DictReader((files(__package__) / "vocabulary.csv").read_text().splitlines()))

NAMES = tuple(tuple(row["names"].split("|")) for row in _TABLE)
WORDS = tuple(names[0] for names in NAMES)  # only a thing's first name is embedded
SIZES_M = np.array([(float(row["width_m"]), float(row["height_m"])) for row in _TABLE])

# Roughly the share of a home's things that are in each kind of room.
_ROOMS = {
    "living": 0.27,
    "bedroom": 0.25,
    "kitchen": 0.16,
    "study": 0.12,
    "bathroom": 0.11,
    "hall": 0.05,
    "utility": 0.04,
}
ROOMS = tuple(_ROOMS)
ROOM_SHARES = np.array(list(_ROOMS.values()))
# Of shape (words, rooms). A thing that lists no room is found in any.
FOUND_IN = np.array(
    [[room in row["rooms"].split("|") or not row["rooms"] for room in _ROOMS] for row in _TABLE]
)

# Parts of the building are not listed as objects, and its surfaces are not even remembered.
BACKGROUND = ("wall", "floor")
STRUCTURE = ("door", "window", "stairs", *BACKGROUND)
MOVERS = ("person", "cat", "dog")  # they do not stay where they were seen

COLOURS = (
    *("white", "black", "grey", "silver", "beige", "brown", "wooden"),
    *("red", "orange", "yellow", "green", "blue", "purple", "pink"),
)
# A colour's meaning is what it adds to these nouns.
COLOURED = tuple(f"{colour} {noun}" for colour in COLOURS for noun in ("chair", "box"))
PHRASES = (*WORDS, *COLOURED)  # embedded once, when the models are fetched


class Embeddings(NamedTuple):
    """Unit embeddings of one thing by both models, or a row for each of several things."""

    detector: Floats
    checker: Floats

    def rows(self, which: int | slice | Mask | Ints) -> "Embeddings":
        return Embeddings(self.detector[which], self.checker[which])


def load_phrases() -> Embeddings:
    """A row for each of `PHRASES`."""
    return Embeddings(*(np.load(vocabulary_folder() / f"{model.name}.npy") for model in MODELS))


def vocabulary_folder() -> Path:
    source = repr([PHRASES, [(model.folder.name, model.prompt) for model in MODELS]])
    digest = hashlib.sha256(source.encode()).hexdigest()[:12]
    return models_folder() / f"vocabulary-{digest}"
