"""What kind of thing a goal's words name, and how it stands to the vocabulary's words."""

import re

import numpy as np

from covey.core.arrays import Mask
from covey.core.goals import thing_asked
from covey.models.vocabulary import NAMES

_RELATION = re.compile(
    r",| (above|against|at|behind|below|beside|between|by|close to|in|inside|near|nearest|next to"
    r"|on|opposite|that|under|which) "
)
_KNOWN = {name for names in NAMES for name in names}


def subject(description: str) -> str:
    """The part that a crop can show: "green chair" of "the green chair beside the desk"."""
    return _RELATION.split(thing_asked(description), maxsplit=1)[0] or thing_asked(description)


def noun(phrase: str) -> str:
    """The kind of thing: "office chair" of "black office chair with wheels"."""
    words = phrase.partition(" with ")[0].split()
    endings = [" ".join(words[start:]) for start in range(len(words))]
    # An unknown noun may be of any length, so all of its words stay.
    return next((ending for ending in endings if ending in _KNOWN), " ".join(words))


def synonyms(name: str) -> Mask:
    """Which of the vocabulary's words mean the same."""
    forms = {name, name.removesuffix("s"), name.removesuffix("es")}
    return np.array([not forms.isdisjoint(names) for names in NAMES])


def relatives(name: str) -> Mask:
    """Which of the vocabulary's words are broader or narrower, going by their last words."""
    return np.array(
        [
            any(other.endswith(name) or name.endswith(f" {other}") for other in names)
            for names in NAMES
        ]
    )
