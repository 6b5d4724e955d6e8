"""What words for things and their looks mean. The tables are model-labelled, and need no model."""

from covey.language.lexicon.looks import (
    BODY_PARTS,
    LOOKS,
    PARTS,
    WHOLE_PARTS,
    look_family,
    look_fit,
)
from covey.language.lexicon.names import THING_NAMES, name_fit, plain_name, rooms_of, singular

__all__ = [
    "BODY_PARTS",
    "LOOKS",
    "PARTS",
    "THING_NAMES",
    "WHOLE_PARTS",
    "look_family",
    "look_fit",
    "name_fit",
    "plain_name",
    "rooms_of",
    "singular",
]
