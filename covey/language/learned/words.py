"""A sentence as the words that the reader is given."""

import re
from collections.abc import Iterable

from covey.core.text import tidied

MAX_WORDS = 120

_ARROW = re.compile(r"[-=]*>+|[→⇒➔➜⟶»]")
_DASH = re.compile(r" -+ |[\u2013\u2014]")
_WORD = re.compile(r"\d+(?:st|nd|rd|th)\b|\d+|[^\W\d_]+(?:'[^\W\d_]+)?|[,.;:()<>]")
_SPELT_OUT = str.maketrans(
    {"&": " and ", "+": " and ", "!": ".", "?": ".", "\u2019": "'", "/": ","}
)
_SHORTEST_MENDED = 3
_SHADES = {
    "red": "crimson scarlet ruby vermilion reddish rd",
    "green": "emerald lime jade greenish greene grn",
    "blue": "azure navy sapphire cobalt bluish blueish blu bleu",
    "purple": "violet lilac mauve lavender purplish",
}
_PLAIN_COLOURS = {shade: colour for colour, shades in _SHADES.items() for shade in shades.split()}


def words_in(sentence: str) -> list[str]:
    text = _ARROW.sub(">", tidied(sentence).lower().translate(_SPELT_OUT))
    text = _DASH.sub(",", re.sub(r"\bb4\b", "before", text))
    words = _WORD.findall(re.sub(r"\.+", ".", text).strip(". "))
    return [_PLAIN_COLOURS.get(word, word) for word in words]


def mended(word: str, known: Iterable[str]) -> str:
    """The first known word that is one slip of the fingers away, or else the word itself.

    One with all of its letters is preferred: "thn" is "then", though "the" is commoner.
    """
    if len(word) < _SHORTEST_MENDED or not word.isalpha():
        return word
    near = (other for other in known if _is_slip(word, other))
    return min(near, key=lambda other: not set(word) <= set(other), default=word)


def _is_slip(typed: str, meant: str) -> bool:
    """One letter is missing, extra or wrong, or two are swapped."""
    while typed and meant and typed[0] == meant[0]:
        typed, meant = typed[1:], meant[1:]
    swapped = typed[1::-1] + typed[2:]
    return meant in (typed[1:], swapped) or meant[1:] in (typed, typed[1:])
