"""Recognises input that is no request to go anywhere, before any of it is parsed."""

import re
from collections.abc import Sequence

from covey.language.parsing.phrases import read_table, spell_out
from covey.language.parsing.spelling import is_english
from covey.language.query import Refusal

_LONGEST_SENTENCE = 2000
_HINT = 'Try "go to the sofa".'
_POLITENESS = re.compile(
    r"((please|hey|hi|hello|ok|okay|so|now|just|robot|covey|thanks|[,.]"
    r"|(can|could|would|will) you|are you able to) )*"
)
_COMPASS = re.compile(r"\b(north|south|east|west) (of|from)\b")
_SUGGESTION = re.compile(r"why (not|do not you) ")


def _any_of(patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(map(' '.join, spell_out(patterns)))})\b")


_KINDS = [
    (_any_of(kind["starts"]), _any_of(kind["unless"]), kind["reason"])
    for kind in read_table("refusals.toml").values()
]


def refuse_text(sentence: str) -> Refusal | None:
    if len(sentence) > _LONGEST_SENTENCE:
        return Refusal(
            reason=f"That is too long. Say it in {_LONGEST_SENTENCE} characters or fewer."
        )
    if not any(character.isalpha() for character in sentence):
        return Refusal(reason=f"That has no words. {_HINT}")
    if re.search(r"(^|\s)[-\u2212]\.?\d", sentence):
        return Refusal(reason="A distance cannot be negative. Give the opposite direction.")
    return None


def refuse_words(words: Sequence[str], names: Sequence[str]) -> Refusal | None:
    spelt = [word for word in words if word.isalpha()]
    given = {word for name in names for word in name.split()}
    if 2 * sum(word in given or is_english(word) for word in spelt) < len(spelt):
        return Refusal(reason=f"Only English is understood. {_HINT}")
    text = " ".join(words)
    politeness = _POLITENESS.match(text)
    text = text[politeness.end() if politeness else 0 :]
    if _SUGGESTION.match(text) or text.rstrip(" .") in names:
        return None
    if _COMPASS.search(text):
        return Refusal(reason='A robot\'s map has no north. Say "left of" or "in front of".')
    for starts, unless, reason in _KINDS:
        if starts.match(text) and not unless.search(text):
            return Refusal(reason=f"{reason} {_HINT}")
    return None
