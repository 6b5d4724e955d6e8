"""Understands a sentence where it is given, so that robots get a query and need no model of it."""

import re
from collections.abc import Collection, Sequence

from covey.core.errors import InputError
from covey.core.goals import Goal, thing_asked
from covey.core.text import shown
from covey.language.command import MAX_READINGS, Command, command_of
from covey.language.lexicon import THING_NAMES, look_family, plain_name
from covey.language.needs import Needs
from covey.language.needs.knowledge import KIND_OF
from covey.language.parsing import readings
from covey.language.parsing.phrases import PHRASES
from covey.language.parsing.spelling import could_be_noun, is_english
from covey.language.query import Query, Refusal, Thing
from covey.language.wording import describe

_QUOTED = re.compile(r'["“]([^"“”]{1,64})["”]')
_FEW_WORDS = re.compile(r"(?=.{1,64}$)[^\W_]+([ -][^\W_]+){0,2}")
_WANTED = re.compile(
    r"(?P<wish>((i|we) (need|want)|(get|bring|fetch)( me| us)?) an? )?"
    r"(?P<name>(?=.{1,64}$)\w+( \w+){0,3})"
)
_IN_NAMES = {"verb", "and", "of", "look", "room"}  # "fly swatter", "salt and pepper shaker"


class RefusedError(InputError):
    """The sentence asks for no motion."""

    def __init__(self, text: str, reason: str, outcome: str = "No robot moves") -> None:
        super().__init__(f'{outcome} for "{shown(text[:80])}". {reason}')
        self.reason = reason


def understand(text: str, robot: str | None = None) -> Command:
    """`robot` is the one whose left and right are meant. Only a need loads a model."""
    likeliest, *others = usable_readings(text)
    if _need_of(likeliest) and (name := _name_wanted(text)) and not Needs().is_surely_met(text):
        likeliest = Query(target=Thing(name=name))
    return Command(readings=(with_needs_met(likeliest), *others)[:MAX_READINGS], robot=robot)


def usable_readings(text: str) -> Sequence[Query]:
    """The likeliest first, with its need, if any, still to be met. It loads no model.

    A need is no later reading: a team that has yet to see a tricycle must not take a chair.
    """
    if isinstance(meanings := _meanings(text), Refusal):
        raise RefusedError(text, meanings.reason)
    return [meanings[0], *(other for other in meanings[1:] if not _need_of(other))]


def likeliest_reading(text: str, names: Collection[str] = ()) -> Query | Refusal:
    """As `usable_readings` has it, for a mission's step. `names` are more nouns."""
    meanings = _meanings(text, names)
    return meanings if isinstance(meanings, Refusal) else meanings[0]


def quoted_names(text: str) -> list[str]:
    """They are kept as they were spelt."""
    return _QUOTED.findall(text)


def with_needs_met(query: Query) -> Query:
    """With the kinds of thing that would meet its need, if it has one."""
    target = query.target
    if not isinstance(target, Thing) or target.need is None or target.suited:
        return query
    suited = Needs().remedies(target.need)
    if isinstance(suited, Refusal):
        raise RefusedError(target.need, suited.reason)
    return query.model_copy(update={"target": target.model_copy(update={"suited": suited})})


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


def _meanings(text: str, names: Collection[str] = ()) -> Sequence[Query] | Refusal:
    meanings = readings(text, names=[*names, *quoted_names(text)])
    name = _bare_name(text, meanings)
    return [Query(target=Thing(name=name))] if name else meanings


def _worded(query: Query) -> str:
    suited = query.target.suited if isinstance(query.target, Thing) else ()
    names = " or ".join(one.name for one in suited)
    return f"{describe(query)} ({names})" if names else describe(query)


def _need_of(query: Query) -> str | None:
    return query.target.need if isinstance(query.target, Thing) else None


def _name_wanted(text: str) -> str | None:
    """That of "I need a stethoscope", which the parser cannot tell from "I need a nap"."""
    if not (wanted := _WANTED.fullmatch(thing_asked(text))):
        return None
    *_, last = words = wanted["name"].split()
    kinds = {PHRASES[word,].kind for word in words if (word,) in PHRASES}
    if not wanted["wish"] and not all(map(is_english, words)):
        return None
    is_noun = last.endswith("er") or (could_be_noun(last) and "verb" not in kinds)
    return plain_name(wanted["name"]) if is_noun and kinds <= _IN_NAMES else None


def _bare_name(text: str, meanings: Sequence[Query] | Refusal) -> str | None:
    """The name as it was typed, if the sentence gives nothing else and the parser would change it.

    A detector knows far more nouns than the lexicon does, such as "tracheostomy cart".
    """
    asked = thing_asked(text)
    if asked in THING_NAMES or asked in KIND_OF:  # "can", "bus stop"
        return plain_name(asked)
    if isinstance(meanings, Refusal) or not _FEW_WORDS.fullmatch(asked):
        return None
    *firsts, last = re.split(r"[ -]", asked)
    thing = meanings[0].target
    if not isinstance(thing, Thing) or thing.room or thing.relations or thing.pick:
        return None
    looks = (*firsts, *(look.word for look in thing.looks))
    if any((word,) in PHRASES or look_family(word) for word in looks):
        return None
    if thing.need:
        is_name = not is_english(last) and any(map(str.isdigit, asked))  # "R2-D2"
    elif thing.name in THING_NAMES:  # else a typo in it has been mended
        is_whole = thing.name.endswith(plain_name(last)) and all(map(could_be_noun, firsts))
        is_name = bool(thing.looks) and is_whole
    else:
        is_name = not thing.looks
    return plain_name(asked) if is_name else None
