"""What words for things and their looks mean. The tables are model-labelled, and need no model."""

from covey.language.lexicon.looks import LOOKS, look_family, look_fit
from covey.language.lexicon.names import THING_NAMES, name_fit, plain_name, rooms_of, singular

__all__ = [
    "LOOKS",
    "THING_NAMES",
    "look_family",
    "look_fit",
    "name_fit",
    "plain_name",
    "rooms_of",
    "singular",
]
