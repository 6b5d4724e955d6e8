"""A mission as a user gives it: a sentence, a recording of one, or a file."""

import logging
import re
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from covey.core.errors import InputError
from covey.core.text import shown, tidied
from covey.language.automata.compiling import compile_plan
from covey.language.automata.documents import read_plan
from covey.language.automata.needs import with_all_needs_met
from covey.language.automata.plan import Plan
from covey.language.given import drafted, mission_in, words_of
from covey.models import speech

if TYPE_CHECKING:
    from covey.models.chat import Chat

_log = logging.getLogger(__name__)

_A_PATH = re.compile(r"\.(toml|json)$|^\S*(/|\.\w+$)\S*$", re.IGNORECASE)


class Reading(NamedTuple):
    text: str  # the sentence, or the file's name
    plan: Plan
    source: Literal["file", "parser", "llm"]


def read_mission(given: str, chat: "Chat | None" = None) -> Reading:
    """Only a need or a recording loads a model."""
    if _A_PATH.search(given) and not speech.is_audio(given.strip()):
        return read_file(Path(given))
    return read_words(words_of(given), chat)


def read_file(path: Path) -> Reading:
    return _ready(path.name, read_plan(path), "file")


def read_saved(as_json: str) -> Plan:
    """One that was understood elsewhere, and is handed on in a config."""
    try:
        compile_plan(plan := Plan.model_validate_json(as_json))
    except ValueError:
        raise InputError("The plan of a goal is damaged. Remove that key.") from None
    return plan


def read_words(sentence: str, chat: "Chat | None" = None) -> Reading:
    """It reads no file, whatever the words look like."""
    text = tidied(sentence)
    draft = drafted(text, chat, lambda line: _log.info("%s", shown(line))) if chat else None
    if draft and draft.is_the_llms and isinstance(draft.plan, Plan):
        return _ready(text, draft.plan, "llm")
    if mission := mission_in(text):
        return _ready(text, mission.plan, "parser")
    raise InputError(
        f"{text[:80]!r} is not a mission of several steps. Join steps with 'then', 'in any "
        "order', 'either ... or' or 'until'. For one command, use `covey say` or `covey ask`."
    )


def _ready(text: str, plan: Plan, source: Literal["file", "parser", "llm"]) -> Reading:
    compile_plan(plan := with_all_needs_met(plan))  # the names that meet a need take room too
    return Reading(text, plan, source)
