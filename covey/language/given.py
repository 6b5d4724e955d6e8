"""The one reader of whatever a user gives a team: words, a photo's path, or a recording's."""

import logging
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from covey.core.errors import InputError
from covey.core.goals import MAX_TEXT_CHARS, Goal, photo_goal, photo_path
from covey.core.text import shown, tidied
from covey.language.automata.needs import with_all_needs_met
from covey.language.automata.phrases import is_home
from covey.language.automata.plan import Plan, Step
from covey.language.automata.sentences import MAX_SENTENCE_CHARS, parse_plan
from covey.language.orders import why_no_goal
from covey.language.query import Refusal
from covey.language.understanding import RefusedError, understand
from covey.models import speech

if TYPE_CHECKING:
    from covey.language.automata.drafting import Draft
    from covey.language.programs.programmer import Programmer
    from covey.models.chat import Chat

_log = logging.getLogger(__name__)

_ADDRESS = re.compile(r"(https?|file)://\S+$", re.IGNORECASE)


class Mission(NamedTuple):
    """A sentence of several steps."""

    text: str
    plan: Plan
    robot: str | None = None  # whose left and right


def read_given(
    given: str,
    folder: Path = Path(),
    robot: str | None = None,
    programmer: "Programmer | None" = None,
) -> Goal | Mission:
    """A path is relative to `folder`, and "left" is `robot`'s. A goal has no id yet."""
    if _ADDRESS.match(given.strip()):
        raise InputError(
            f"The goal {given[:80]!r} is a web address. Save the photo, and give its path."
        )
    if given.strip().lower().endswith((".toml", ".json")):
        raise InputError(
            f"{given[-80:]!r} is no goal. If it is a mission file, use `covey mission start`."
        )
    if not speech.is_audio(given.strip()) and (path := photo_path(given, folder)):
        return photo_goal("", path)
    return read_sentence(words_of(given, folder), robot, programmer)


def read_goal(
    goal_id: str,
    given: str,
    folder: Path = Path(),
    robot: str | None = None,
    programmer: "Programmer | None" = None,
) -> Goal:
    """For where a mission cannot be run."""
    return only_goal(goal_id, read_given(given, folder, robot, programmer))


def read_sentence(
    given: str, robot: str | None = None, programmer: "Programmer | None" = None
) -> Goal | Mission:
    """It reads no file, whatever the words look like."""
    text = tidied(given)
    if len(text) <= MAX_TEXT_CHARS and (remedy := why_no_goal(text)):
        raise RefusedError(text, remedy, "Nothing was sent")
    if len(text) <= MAX_SENTENCE_CHARS and (mission := mission_in(text, programmer)):
        return mission._replace(robot=robot)
    read = programmer.command if programmer else understand
    return read(checked_text(given), robot).goal("", text)


def words_of(given: str, folder: Path = Path()) -> str:
    """What is said, if it is the path of a recording."""
    if not speech.is_audio(given := given.strip()):
        return given
    return heard_in(Path(given) if given.startswith("~") else folder / given)


def heard_in(recording: Path, content: bytes | None = None) -> str:
    words = speech.transcribe(recording, content)
    _log.info("Heard: %s", shown(words))
    return words


def mission_in(text: str, programmer: "Programmer | None" = None) -> Mission | None:
    """None for a single command. Going home is a mission even alone, since it is no goal."""
    if len(text) <= MAX_TEXT_CHARS and is_home(text.lower().strip(" .!?")):
        return Mission(text, Plan(body=Step(name="home", said=text)))
    plan = parse_plan(text)
    if plan is not None and programmer:
        plan = drafted(text, programmer.chat, programmer.tell).plan or plan
    if isinstance(plan, Refusal):
        raise RefusedError(text, plan.reason)
    return Mission(text, with_all_needs_met(plan)) if plan else None


def only_goal(goal_id: str, read: Goal | Mission) -> Goal:
    if isinstance(read, Mission):
        raise InputError(
            f'"{shown(read.text[:80])}" is a mission, and not one goal. Give it to a live team '
            "with `covey say` or `team.say`, or see its steps with `covey mission check`."
        )
    return replace(read, id=goal_id)


def checked_text(given: str) -> str:
    """On one line, and short enough to be sent."""
    text = tidied(given)
    if not any(character.isalnum() for character in text):
        problem = f"{given[:40]!r} has no words" if text else "is empty"
        raise InputError(f"The goal {problem}. Give a category, a description or a photo.")
    if len(text) > MAX_TEXT_CHARS:
        raise InputError(
            f"The goal {text[:40]!r}... has {len(text)} characters. Keep it to {MAX_TEXT_CHARS}."
        )
    return text


def drafted(text: str, chat: "Chat", tell: Callable[[str], None]) -> "Draft":
    """The LLM's plan, or else the parser's. `tell` hears of each failure, and of whose it is."""
    from covey.language.automata.drafting import draft_plan  # its client is slow to import

    draft = draft_plan(text, chat)
    for failure in draft.failures:
        tell(failure)
    tell(f"Read by the {'LLM' if draft.is_the_llms else 'built-in parser'}.")
    return draft
