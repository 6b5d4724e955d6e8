"""Understands a sentence where it is given, so that robots get a query and need no model of it."""

import re
from collections.abc import Sequence

from covey.core.errors import InputError
from covey.core.goals import Goal, thing_asked
from covey.core.text import shown
from covey.language.command import MAX_READINGS, Command, command_of
from covey.language.lexicon import THING_NAMES, look_family, plain_name
from covey.language.needs import Needs
from covey.language.parsing import readings
from covey.language.parsing.phrases import PHRASES
from covey.language.parsing.spelling import could_be_noun, is_english
from covey.language.query import Query, Refusal, Thing
from covey.language.wording import describe

_QUOTED = re.compile(r'["“]([^"“”]{1,64})["”]')
_FEW_WORDS = re.compile(r"(?=.{1,64}$)[^\W_]+([ -][^\W_]+){0,2}")
_WANTED = re.compile(
    r"(((i|we) (need|want)|(get|bring|fetch)( me| us)?) an? )?(?P<name>(?=.{1,64}$)\w+( \w+){0,3})"
)


class RefusedError(InputError):
    """The sentence asks for no motion."""

    def __init__(self, text: str, reason: str) -> None:
        super().__init__(f'No robot moves for "{shown(text[:80])}". {reason}')
        self.reason = reason


def understand(text: str, robot: str | None = None) -> Command:
    """`robot` is the one whose left and right are meant. Only a need loads a model."""
    likeliest, *others = usable_readings(text)
    if _need_of(likeliest) and (name := _name_wanted(text)) and not Needs().is_surely_met(text):
        likeliest, others = Query(target=Thing(name=name)), []
    others = [met for other in others if isinstance(met := _met(other), Query)]
    return Command(readings=(with_needs_met(likeliest), *others)[:MAX_READINGS], robot=robot)


def usable_readings(text: str) -> Sequence[Query]:
    """The likeliest first, with any need still to be met. It loads no model."""
    meanings = readings(text, names=_QUOTED.findall(text))
    if name := _bare_name(text, meanings):
        return [Query(target=Thing(name=name))]
    if isinstance(meanings, Refusal):
        raise RefusedError(text, meanings.reason)
    likeliest, *others = meanings
    if _FEW_WORDS.fullmatch(thing_asked(text)):  # no umbrella, for want of a canoe
        others = [other for other in others if not _need_of(other)]
    return [likeliest, *others]


def with_needs_met(query: Query) -> Query:
    """With the kinds of thing that would meet its need, if it has one."""
    met = _met(query)
    if isinstance(met, Refusal):
        raise RefusedError(_need_of(query) or "", met.reason)
    return met


def understood(goal: Goal) -> str:
    """One line on what the robots take the goal to mean."""
    command = command_of(goal)
    if command is None:
        return "the thing in the photo" if goal.photo else thing_asked(goal.text)
    parts = [", or else ".join(map(_worded, command.readings))] if command.readings else []
    if command.script:
        parts.insert(0, "the LLM's program")
    seen = f" (as seen from {command.robot})" if command.robot else ""
    return ", or else ".join(parts) + seen


def _worded(query: Query) -> str:
    suited = query.target.suited if isinstance(query.target, Thing) else ()
    names = " or ".join(one.name for one in suited)
    return f"{describe(query)} ({names})" if names else describe(query)


def _need_of(query: Query) -> str | None:
    return query.target.need if isinstance(query.target, Thing) else None


def _met(query: Query) -> Query | Refusal:
    target = query.target
    if not isinstance(target, Thing) or target.need is None or target.suited:
        return query
    suited = Needs().remedies(target.need)
    if isinstance(suited, Refusal):
        return suited
    return query.model_copy(update={"target": target.model_copy(update={"suited": suited})})


def _name_wanted(text: str) -> str | None:
    """That of "I need a stethoscope", which the parser cannot tell from "I need a nap"."""
    wanted = _WANTED.fullmatch(thing_asked(text))
    *_, last = words = wanted["name"].split() if wanted else [""]
    if not wanted or not (could_be_noun(last) or last.endswith("er")):
        return None
    is_plain = all(word in ("and", "of") or (word,) not in PHRASES for word in words)
    return plain_name(wanted["name"]) if is_plain else None


def _bare_name(text: str, meanings: Sequence[Query] | Refusal) -> str | None:
    """The name as it was typed, if the sentence gives only one that the parser does not know.

    A detector knows far more nouns than the dictionary does: "theremin", "tracheostomy cart".
    """
    asked = thing_asked(text)
    if not _FEW_WORDS.fullmatch(asked) or not any(map(str.isalpha, asked)):
        return None
    words = re.split(r"[ -]", asked)
    if any((word,) in PHRASES or look_family(word) for word in words[:-1]):
        return None
    is_jargon = not is_english(words[-1]) and (words[-1],) not in PHRASES
    if isinstance(meanings, Refusal):
        is_name = len(words) < 3 and is_jargon and not any(map(is_english, words))
    elif not isinstance(thing := meanings[0].target, Thing) or thing.room:
        is_name = False
    elif thing.need:
        is_name = is_jargon and any(map(str.isdigit, asked))
    elif thing.relations or thing.pick or any(look_family(look.word) for look in thing.looks):
        is_name = False
    elif thing.name in THING_NAMES:
        is_name = bool(thing.looks) and thing.name.endswith(plain_name(words[-1]))
        is_name &= all(map(could_be_noun, words[:-1]))
    else:
        is_name = not thing.looks
    return plain_name(asked) if is_name else None
