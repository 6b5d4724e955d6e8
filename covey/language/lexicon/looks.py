"""Colours, materials, shapes and sizes, and whether an object's attributes bear one out."""

import re
import tomllib
from collections.abc import Iterable
from importlib.resources import files

_TABLE = tomllib.loads((files(__package__) / "looks.toml").read_text())
_ENTRIES = [
    (family, entry.split("|"))
    for family, entries in _TABLE["families"].items()
    for entry in entries
]
_FAMILIES: dict[str, str] = {words[0]: family for family, words in _ENTRIES}
_ALIKE = {frozenset(pair) for pair in _TABLE["alike"]["pairs"]}
_IMPLIED: dict[str, str] = _TABLE["implied"]
_SYNONYM_FIT = 0.9  # so that "the navy chair" is the one called so, before any blue one

# From each word for a look to its usual one: "crimson" to "red".
LOOKS: dict[str, str] = {word: words[0] for _, words in _ENTRIES for word in words}
WHOLE_PARTS = frozenset(_TABLE["parts"]["whole"])
PARTS = frozenset(_TABLE["parts"]["other"])
BODY_PARTS = frozenset(_TABLE["parts"]["body"])


def look_family(word: str) -> str | None:
    """Such as "colour", "material" or "size"."""
    return _FAMILIES.get(LOOKS.get(word, word))


def look_fit(word: str, attributes: Iterable[str]) -> float | None:
    """1 if the attributes say so, 0.9 if in other words, 0 if they say otherwise, else None.

    A look that is easily taken for the one asked for, as silver is for grey, says nothing. `word`
    may give a choice: "red or blue".
    """
    said = {one for text in attributes for one in _words_in(text)}
    fits = [_fit(_words_in(option), said) for option in word.split(" or ")]
    return max(fits, key=lambda fit: 0.5 if fit is None else fit)


def _fit(asked: set[str], said: set[str]) -> float | None:
    had = {LOOKS.get(word, word) for word in said}
    had |= {_IMPLIED[look] for look in had if look in _IMPLIED}
    missing = {LOOKS.get(word, word) for word in asked} - had
    if not missing:
        return 1.0 if asked <= said else _SYNONYM_FIT
    if any(frozenset((one, other)) in _ALIKE for one in missing for other in had):
        return None
    told = {_FAMILIES[look] for look in had if look in _FAMILIES}
    return 0.0 if any(_FAMILIES.get(look) in told for look in missing) else None


def _words_in(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))
