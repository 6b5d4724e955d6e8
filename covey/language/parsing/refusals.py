"""Recognises input that is no request to go anywhere, before any of it is parsed."""

import re
from collections.abc import Sequence

from covey.language.lexicon import THING_NAMES
from covey.language.parsing.phrases import any_of, read_table
from covey.language.parsing.spelling import is_english
from covey.language.query import Refusal

_LONGEST_SENTENCE = 2000
_HINT = 'Try "go to the sofa".'
_POLITENESS = re.compile(
    r"((please|hey|hi|hello|ok|okay|so|now|just|robot|covey|thanks|[,.]"
    r"|(can|could|would|will) you|are you able to) )*"
)
_COMPASS = re.compile(r"\b(north|south|east|west) (of|from)\b")
_SUGGESTION = re.compile(r"why (not|do not you|do not we) ")
_GO = r"(?:(?:go|move|drive|head|walk|run|get|wander|roam|take me)(?: to)? )"
_ANYWHERE = r"(?:any|some|every)(?:where| ?place)(?: else)?"
_AIMLESS = re.compile(
    rf"(?:{_GO}?(?:{_ANYWHERE}|elsewhere)(?: (?:you (?:like|want)|at all|far(?: away)?))?"
    rf"|{_GO}(?:(?:very|far|farther|further|away|off|out|lost|faster|slower|from here) ?)+"
    r"|far away|follow (?:me|us|him|her|them)|speed up|slow down|keep (?:going|moving)|carry on)"
    r"(?: ,| \.| please| now)*$"
)
_ALL_BUT = re.compile(
    rf"{_GO}?(?:{_ANYWHERE}|anything|any room)(?: ,)? "
    r"(?:but|except|other than|apart from|(?:that is )?not)(?: not| for)?(?: in| to)? "
    r"(?:the|my|here)\b(?!.*\b(?:to|for|i|we|ones?)\b)"
    r"|(?:leave|exit) (?:the|this) \w+(?: room)?(?: ,| \.| please| now)*$"
)
_KINDS = [
    (
        any_of(kind["starts"]).match if "starts" in kind else any_of(kind["holds"]).search,
        any_of(kind["unless"]),
        kind["reason"],
    )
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


def _is_name(text: str, names: Sequence[str]) -> bool:
    """A name may start as an order does: "stop sign", "turn table"."""
    return text in names or text in THING_NAMES or text.replace(" ", "") in THING_NAMES


def refuse_words(words: Sequence[str], names: Sequence[str]) -> Refusal | None:
    spelt = [word for word in words if word.isalpha()]
    given = {word for name in names for word in name.split()}
    is_name = len(spelt) == 1 and spelt[0].isascii() and set(spelt[0]) & set("aeiouy")  # "dewar"
    if not is_name and 2 * sum(word in given or is_english(word) for word in spelt) < len(spelt):
        return Refusal(reason=f"Only English is understood. {_HINT}")
    text = " ".join(words)
    politeness = _POLITENESS.match(text)
    text = text[politeness.end() if politeness else 0 :]
    if _SUGGESTION.match(text) or _is_name(text.rstrip(" ."), names):
        return None
    if _COMPASS.search(text):
        return Refusal(reason='A robot\'s map has no north. Say "left of" or "in front of".')
    if _AIMLESS.match(text):
        return Refusal(reason=f"That names no thing or place. {_HINT}")
    if _ALL_BUT.match(text):
        return Refusal(reason="That says where not to go. Say where to go.")
    for is_of_kind, unless, reason in _KINDS:
        if is_of_kind(text) and not unless.search(text):
            return Refusal(reason=f"{reason} {_HINT}")
    return None
