"""Paraphrases from an LLM. Each reply is kept, so that none is asked for twice."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from covey.bench.stored import Stored
from covey.language.learned.missions import COLOURS, Mission
from covey.language.learned.words import MAX_WORDS, words_in
from covey.models.chat import Chat, ChatError, Message, fenced

_log = logging.getLogger(__name__)

_ASKED = 20
_MAX_TOKENS = 2048
_ITEM = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+(.+)", re.MULTILINE)
_PROMPT = """Reword this command to a team of robots in {count} ways. Vary the words, the tone and \
the grammar, and in some mention a later step first. Keep every step, its colour and the order in \
which the steps must be done. Reply with a numbered list and nothing else.

{said}"""


class _Rewordings(Stored):
    format: Literal[1] = 1
    sentences: dict[str, list[str]]  # by the sentence that they reword


def reworded(chat: Chat, missions: Sequence[Mission], path: Path) -> dict[str, list[str]]:
    """By each mission's name."""
    found: dict[str, list[str]] = {}
    if path.exists():
        found = _Rewordings.read(path, "file of paraphrases", "Delete it to ask anew.").sentences
    for number, mission in enumerate(missions, 1):
        if not found.get(mission.said):
            prompt = _PROMPT.format(count=_ASKED, said=mission.said)
            reply = fenced(chat.reply([Message("user", prompt)], _MAX_TOKENS))
            kept = [line for line in _ITEM.findall(reply) if _may_mean(line, mission)]
            found[mission.said] = kept
            _Rewordings(sentences=found).write(path)
            _log.info(
                "Mission %d of %d: %d paraphrases by the LLM.", number, len(missions), len(kept)
            )
    if not any(found.values()):
        raise ChatError("The LLM gave no list of paraphrases. Use a larger model, or no --llm.")
    return {mission.name: found[mission.said] for mission in missions}


def _may_mean(sentence: str, mission: Mission) -> bool:
    """Only its colours can be checked. Its order is taken on trust."""
    words, meant = words_in(sentence), words_in(mission.said)
    return 1 < len(words) <= MAX_WORDS and all((c in words) == (c in meant) for c in COLOURS)
