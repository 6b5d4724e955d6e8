"""The grammar's words, read from `phrases.toml`, and the tokens that they become."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, Literal

from covey.language.lexicon import LOOKS

Kind = Literal[
    # The tables of phrases.toml.
    "verb", "forbid", "correction", "link", "toward", "past", "side", "counting", "pick", "most",
    "bound", "ordinal", "has", "without", "not", "article", "vague", "one", "it", "me", "speaker",
    "relative", "is", "hedge", "from", "to", "of", "and", "aside", "room", "look", "filler", "same",
    # A known name, any other word, quantities and punctuation.
    "noun", "word", "number", "distance", "comma", "stop", "end",
]  # fmt: skip
Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Token:
    kind: Kind
    value: str = ""
    text: str = ""  # as it was said
    amount: float = 0.0  # of a number, or of a distance in metres
    is_name: bool = False  # it is also the name of a thing, as "orange" is


def read_table(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / name).read_text())


def spell_out(patterns: str) -> Iterator[Phrase]:
    """Every phrase of "next to, close [by|to]"."""
    for pattern in patterns.split(","):
        if group := re.search(r"\(([^)]*)\)|\[([^]]*)\]", pattern):
            options = (group[1] or group[2] + "|").split("|")
            for option in options:
                yield from spell_out(
                    f"{pattern[: group.start()]} {option} {pattern[group.end() :]}"
                )
        elif pattern.split():
            yield tuple(pattern.split())


def any_of(patterns: str) -> re.Pattern[str]:
    """Matches any of the phrases, among words that spaces part."""
    return re.compile(rf"\b({'|'.join(map(' '.join, spell_out(patterns)))})\b")


def _read_phrases() -> dict[Phrase, Token]:
    phrases: dict[Phrase, Token] = {}
    tables: dict[Any, dict[str, str]] = read_table("phrases.toml")
    for kind, table in tables.items():
        for value, patterns in table.items():
            for phrase in spell_out(patterns):
                phrases.setdefault(phrase, Token(kind, value, " ".join(phrase)))
    for look in LOOKS:
        phrases.setdefault(tuple(look.split()), Token("look", look, look))
    return phrases


PHRASES = _read_phrases()
