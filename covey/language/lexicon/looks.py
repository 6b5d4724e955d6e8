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
_ALIKE_FIT = 0.4

# From each word for a look to its usual one: "crimson" to "red".
LOOKS: dict[str, str] = {word: words[0] for _, words in _ENTRIES for word in words}


def look_family(word: str) -> str | None:
    """Such as "colour", "material" or "size"."""
    return _FAMILIES.get(LOOKS.get(word, word))


def look_fit(word: str, attributes: Iterable[str]) -> float | None:
    """1 if the attributes say so, 0 if they say otherwise, and None if they say nothing of it.

    A look that is easily taken for the one asked for, as silver for grey, is below a half.
    """
    asked, had = _looks_in(word), {look for text in attributes for look in _looks_in(text)}
    if asked <= had:
        return 1.0
    missing = asked - had
    if any(frozenset((one, other)) in _ALIKE for one in missing for other in had):
        return _ALIKE_FIT
    told = {_FAMILIES[look] for look in had if look in _FAMILIES}
    return 0.0 if any(_FAMILIES.get(look) in told for look in missing) else None


def _looks_in(text: str) -> set[str]:
    return {LOOKS.get(word, word) for word in re.findall(r"[^\W_]+", text.lower())}
