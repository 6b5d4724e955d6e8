"""Reading replies as real VLMs write them. Each reader raises ValueError for nonsense."""

import json
import re
from collections.abc import Mapping
from typing import Any, TypeVar

from covey.coordination.notes import MAX_REMARK_CHARS, Judgement
from covey.core.text import tidied

_LAST_CHARS = 20_000  # the search for an object takes quadratic time in a reply that loops
_TRAILING_COMMA = re.compile(r",(?=\s*[}\]])")  # which small models often write
_JUDGEMENTS: dict[str, Judgement] = {
    "yes": "yes",
    "true": "yes",
    "no": "no",
    "false": "no",
    "unsure": "unsure",
}

_Option = TypeVar("_Option")


def json_in(reply: str) -> dict[str, Any]:
    """The last JSON object in a reply, whatever words or fences are around it."""
    reply = _TRAILING_COMMA.sub("", reply[-_LAST_CHARS:])
    decoder, found, start = json.JSONDecoder(strict=False), None, reply.find("{")
    while start >= 0:
        try:
            found, end = decoder.raw_decode(reply, start)
        except (ValueError, RecursionError):
            end = start + 1
        start = reply.find("{", end)
    if not isinstance(found, dict):
        raise ValueError("it holds no JSON object")
    return found


def yes_or_no(reply: str) -> bool:
    """By the word that it opens with, or else by its only verdict. "No sofa" is not one."""
    text = re.sub(r"yes or no|<\|\w+\|>", "", reply.lower())
    opening = re.findall(r"^\W*(?:answer\W*)?(yes|no(?! doubt))\b", text)
    verdicts = set(opening or re.findall(r"\b(yes\b|no\b(?![ -]+\w))", text))
    if len(verdicts) != 1:
        raise ValueError("it is neither yes nor no")
    return "yes" in verdicts


def remark_in(said: Mapping[str, object], key: str) -> str:
    """It needs words, since a model may copy the "..." of an example."""
    text = said.get(key)
    if not isinstance(text, str) or not any(character.isalpha() for character in text):
        raise ValueError(f"it has no words under {key!r}")
    return tidied(text)[:MAX_REMARK_CHARS]


def judgement_in(said: Mapping[str, object]) -> Judgement:
    if not (judgement := _JUDGEMENTS.get(str(said.get("is_goal")).strip(" .").lower())):
        raise ValueError("its is_goal is not yes, no or unsure")
    return judgement


def choice_in(said: Mapping[str, object], key: str, options: Mapping[int, _Option]) -> _Option:
    """Models write 2, 2.0, "2", "G2", "view 2" or "frontier_2"."""
    found = re.fullmatch(r"[A-Za-z _#]*(\d{1,6})(\.0)?", str(said.get(key)).strip())
    if not found or int(found[1]) not in options:
        raise ValueError(f"its {key} is not one of {list(options)}")
    return options[int(found[1])]
