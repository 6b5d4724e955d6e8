"""Checks what a program passes to the API. Each error tells the LLM the remedy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from covey.core.errors import suggest
from covey.language import lexicon

_MAX_CHARS = 64
_SYNONYMS = {"next to": "near", "beside": "near", "below": "under", "towards": "toward"}


def listed(things: Any) -> list[Any]:
    if isinstance(things, set | frozenset):
        return sorted(things, key=str)
    is_many = isinstance(things, list | tuple) and not hasattr(things, "x")  # an object is a tuple
    return list(things) if is_many else [things]


def positions(things: object) -> NDArray[np.complex128]:
    if not all(hasattr(each, "x") for each in listed(things)):
        raise TypeError("expected an object, a list of objects, a place or the robot")
    return np.array([complex(each.x, each.y) for each in listed(things)], complex)


def words(text: object) -> str:
    """Robots hand these to their models, and over the link to their bodies."""
    plain = " ".join(text.lower().replace("_", " ").split()) if isinstance(text, str) else ""
    if not (len(plain) <= _MAX_CHARS and plain.isprintable() and any(map(str.isalnum, plain))):
        raise TypeError("expected a word or a few, as one string")
    return plain


def noun(text: object) -> str:
    return words(lexicon.plain_name(words(text)))


def metres(given: object) -> float | None:
    if given is None or (isinstance(given, int | float) and 0 <= given <= 1e4):
        return given
    raise ValueError("metres must be a number from 0 to 10000")


def link(given: object, valid: Sequence[str], anchors: Sequence[object]) -> Any:
    name = _SYNONYMS.get(words(given), words(given))
    if name not in valid:
        raise ValueError(f"there is no relation {name!r}. {suggest(name, valid)}")
    if len(anchors) > (most := 2 if name in ("between", "toward") else 1):
        raise TypeError(f"{name!r} takes at most {most} anchor(s), and a distance as metres=")
    return name
