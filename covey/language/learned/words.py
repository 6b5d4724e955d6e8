"""A sentence as the words that the reader is given."""

import re
from collections.abc import Iterable
from typing import Literal

from covey.core.text import tidied

Pooling = Literal["words", "mean"]

_ARROW = re.compile(r"[-=]*>+|[→⇒➔➜⟶»]")
_WORD = re.compile(r"\d+(?:st|nd|rd|th)\b|\d+|[^\W\d_]+(?:'[^\W\d_]+)?|[,.;:()<>]")
_SPELT_OUT = str.maketrans({"&": " and ", "+": " and ", "!": ".", "?": ".", "\u2019": "'"})
_SHORTEST_MENDED = 3


def words_in(sentence: str, pooling: Pooling = "words") -> list[str]:
    """With MPNet's own `mean` pooling, the whole sentence is embedded as one."""
    text = _ARROW.sub(">", tidied(sentence).lower().translate(_SPELT_OUT))
    words = _WORD.findall(re.sub(r"\.+", ".", text).strip(". "))
    return [" ".join(words)] if words and pooling == "mean" else words


def mended(word: str, known: Iterable[str]) -> str:
    """The first known word that is one slip of the fingers away, or else the word itself."""
    if len(word) < _SHORTEST_MENDED or not word.isalpha():
        return word
    return next((other for other in known if _is_slip(word, other)), word)


def _is_slip(typed: str, meant: str) -> bool:
    """One letter is missing, extra or wrong, or two are swapped."""
    while typed and meant and typed[0] == meant[0]:
        typed, meant = typed[1:], meant[1:]
    swapped = typed[1::-1] + typed[2:]
    return meant in (typed[1:], swapped) or meant[1:] in (typed, typed[1:])
