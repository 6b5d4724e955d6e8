"""Splitting a sentence into phrases, and finding the order that it puts them in.

From the loosest to the tightest: "then"; "before" and "after"; "until"; "or"; lists. An "and" or
an "or" that could belong to a command ("between the sofa and the door", "with a lamp and a book")
is left in it, unless "in any order", "both" or "either" says otherwise.
"""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from covey.core.text import tidied
from covey.language.automata.connectives import (
    AMOUNT,
    ANY_ORDER,
    DISTANCE,
    IDLING,
    NEED,
    ONE_COMMAND,
    OPENING,
    PASSING_TIME,
    RELATING,
    REWRITES,
    SPEAKER,
    STARTS_PHRASE,
    THAT_ORDER,
    THEN,
    WHICHEVER,
)
from covey.language.automata.phrases import (
    ANY_VERB,
    DETERMINER,
    VERB,
    as_command,
    is_event,
    is_home,
    is_room,
    is_task,
    wait_for,
)
from covey.language.automata.plan import MAX_STEPS, TOO_MANY_STEPS, Order, PlanError, Wait
from covey.language.lexicon.looks import LOOKS
from covey.language.parsing import lists_things


class Outline(NamedTuple):
    order: Order
    parts: list["Part"]


Part = str | Wait | Outline


def outline(sentence: str) -> Part:
    """A single command comes back as a string."""
    text = tidied(sentence).lower()
    for pattern, plain in REWRITES.items():
        text = re.sub(pattern, plain, text)
    if len(re.findall(r"\b(?:before|after|until|either)\b", text)) > MAX_STEPS:
        raise PlanError(TOO_MANY_STEPS)
    is_description = re.search(r"\b(?:is|are|it's|has)\b", text) and not re.search(
        rf"(?:^|[,.;:] |then |first |either ){VERB}", text
    )
    return text if is_description or re.fullmatch(ONE_COMMAND, text) else _sequence(text)


def condition(clause: str) -> Part:
    """What follows "until", "after" or "wait for": work to be done, or outside events."""
    clause = _trimmed(clause)
    if is_task(clause):
        return _choice(clause)
    choices = [re.split(", | and ", each) for each in re.split(",? or ", clause)]
    waits = [[wait_for(re.sub("^(?:either|both) ", "", e)) for e in each] for each in choices]
    return _group("either", (_group("any_order", each) for each in waits))


def _sequence(text: str) -> Part:
    text = re.sub(OPENING, "", _trimmed(text))
    if found := re.fullmatch(r"(.+?)[,.;]? (?:but first|(?:but )?before that),? (.+)", text):
        sooner, *rest = _in_turn(found[2])
        pieces = [sooner, *_in_turn(found[1]), *rest]
    else:
        pieces = _with_branches_whole(_in_turn(text))
    pieces = pieces[:1] + [each for each in pieces[1:] if not re.fullmatch(IDLING, each)]
    if len(pieces) > 1:
        pieces = [re.sub(rf"{OPENING}| (?:first|last)$", "", piece) for piece in pieces]
    return _group("sequence", map(_timed, pieces or [""]))


def _in_turn(text: str) -> list[str]:
    """A full stop is a "then" too, if it stands between two commands."""
    pieces = []
    for stretch in _cut(text, THEN):
        first, *others = _cut(stretch, rf"[.!;] (?:and )?(?={VERB})|; (?={DETERMINER}(?!.* is ))")
        is_preamble = others and re.match(SPEAKER, first) and not re.match(VERB, first)
        pieces += [f"{first}. {others[0]}", *others[1:]] if is_preamble else [first, *others]
    return pieces


def _with_branches_whole(pieces: list[str]) -> list[str]:
    """Mends "either A then B, or C then D". Its last branch is as long as its first."""
    for start, piece in enumerate(pieces):
        if re.search(r"\beither\b(?! order| side)(?!.* or )", piece):
            end = next((i for i in range(start + 1, len(pieces)) if " or " in pieces[i]), None)
            if end is not None:
                stop = 2 * end - start + 1
                stop -= stop == len(pieces) > end + 1 and is_home(pieces[-1])  # which is for all
                whole = " then ".join(pieces[start:stop])
                return [*pieces[:start], whole, *_with_branches_whole(pieces[stop:])]
    return pieces


def _timed(text: str) -> Part:
    main = rf"(?:, |(?<!you)(?<!we)(?<!have) (?={VERB}))"
    if found := re.fullmatch(rf"before (.+?){main}(.+)", text):
        return _group("sequence", [_timed(found[2]), _choice(found[1])])
    if found := re.fullmatch(rf"(?:after|once|when|as soon as) (.+?){main}(?={VERB})(.+)", text):
        return _group("sequence", [condition(found[1]), _timed(found[2])])
    if found := re.fullmatch(rf"until (.+?){main}(.+)", text):
        return _until(found[2], found[1])
    if re.match(NEED, text) and not re.search(rf"\b(?:before|after|until|and) {ANY_VERB}", text):
        return text  # "I need to wash before dinner"
    found = re.fullmatch(r"(.+?),? before (?!you$|me$|it$|i )(.+)", text)
    if found and (is_task(found[2]) or not re.search(DISTANCE, found[1])):  # "2 m before the door"
        if is_event(found[2]):
            raise PlanError(f"'before {found[2][:80]}' is a deadline. Say 'until' instead.")
        return _group("sequence", [_timed(found[1]), _timed(found[2])])
    if found := re.fullmatch(r"(.+?),? (?:but )?(?:only )?(after|once|when|as soon as) (.+)", text):
        is_clause = found[2] != "after" and re.match(rf"{DETERMINER}.* \w+s$", found[3])
        if is_task(found[3]) or is_event(found[3]) or is_clause:
            return _group("sequence", [condition(found[3]), _timed(found[1])])
        if found[2] == "after" and re.match(DETERMINER, found[3]):
            return _group("sequence", [_choice(found[3]), _timed(found[1])])
    if found := re.fullmatch(r"(.+?),? (?:until|till) (.+)", text):
        return _until(found[1], found[2])
    return _choice(text)


def _until(meanwhile: str, end: str) -> Part:
    """With "until the bell rings and go home", what follows the "and" comes afterwards."""
    end, *later = _cut(end, rf",? and (?={VERB})|, (?={VERB})")
    meanwhile = re.sub(rf"(?:^|,? and |, ){PASSING_TIME}$", "", meanwhile)
    meanwhile = re.sub(r"^(?:wait|stay|stand) (?:at|by|in)\b", "go to", as_command(meanwhile))
    meanwhile = re.sub(r"^(?:wait|stay)\b(?! for)", "go", meanwhile)
    ending = condition(end)
    first = Outline("until", [_choice(meanwhile), ending]) if meanwhile else ending
    return _group("sequence", [first, *map(_choice, later)])


def _choice(text: str) -> Part:
    if found := re.fullmatch(
        rf"(?:wait for|await) (?!.*(?:,| and| or) {VERB})(.+)", as_command(text)
    ):
        return condition(found[1])
    if found := re.fullmatch(r"(wait (?:at|by|in|near|next to) .+) for (.+)", as_command(text)):
        return _until(found[1], found[2])
    text, whichever = re.subn(WHICHEVER, "", text)
    if found := re.fullmatch(rf"(.+ or (?!{VERB}).+?)(?:,? and|,) ({VERB}.*)", text):
        return _group("sequence", [_choice(found[1]), _choice(found[2])])
    if found := re.fullmatch(rf"(.+?)(?:,? and|,) ((?:{VERB}[a-z ]{{0,9}}? )?either .+)", text):
        before, is_free = re.subn(ANY_ORDER, "", found[1])
        choice, is_free_too = re.subn(ANY_ORDER, "", found[2])
        is_ordered = re.match(VERB, choice) and not (is_free or is_free_too)
        return _group("sequence" if is_ordered else "any_order", [_list(before), _choice(choice)])
    if found := re.fullmatch(rf"((?:{ANY_VERB}[a-z ]{{0,9}}? )?)either (.+ or .+)", text):
        commas = "" if " then " in text else f"|, {STARTS_PHRASE}"
        branches = _cut(found[1] + found[2], f",? or (?:else )?{commas}")
        return _group("either", map(_sequence, _with_shared_noun(branches)))
    branches = _cut(text, rf",? or (?:else )?{STARTS_PHRASE}")
    if len(branches) > 1 and (whichever or _stand_alone(branches)):
        branches[:1] = _cut(branches[0], f", {STARTS_PHRASE}")
        return _group("either", map(_choice, _with_shared_noun(branches)))
    return _list(text)


def _list(text: str) -> Part:
    text, is_free = re.subn(ANY_ORDER, "", text)
    text, is_ordered = re.subn(THAT_ORDER, "", text)
    text, is_both = re.subn(rf"^((?:{ANY_VERB}[a-z ]{{0,9}}? )?)both (?=.+ and )", r"\1", text)
    text = _trimmed(text)
    is_marked = is_free or is_ordered or is_both
    and_ = r", (?:and )?" if ", and " in text else r",? (?:and|as well as|plus) |, "
    items = _cut(text, rf"(?:{and_}){STARTS_PHRASE}|,? and (?={VERB})")
    if len(items) == 1 and is_marked:
        items = _cut(text, and_)
    items = _with_shared_noun(_rejoined(items, is_marked=bool(is_marked)))
    if len(items) == 1:
        return _bare_list(text)
    if is_free or is_ordered:
        return _group("any_order" if is_free else "sequence", map(_choice, items))
    stages: list[list[str]] = []  # "find A and B and go home": a new verb begins a new stage
    verb = None
    for item in items:
        own = as_command(item).partition(" ")[0] if re.match(ANY_VERB, item) else verb
        if not stages or own != verb or is_home(item) or own == "wait":
            stages.append([])
        stages[-1].append(item)
        verb = own
    return _group("sequence", (_group("any_order", map(_choice, each)) for each in stages))


def _bare_list(text: str) -> Part:
    """With no verb or article to mark its items: "sofa, bed, toilet"."""
    items = _cut(text, r"[,;.]? (?:and|or) |[,;.] ")
    is_choice = " or " in text
    if len(items) == 1 or (is_choice and " and " in text) or not lists_things(text):
        return text
    is_whole = all(lists_things(f"{a}, {b}") for a, b in pairwise(items))  # "a big, red sofa"
    return _group("either" if is_choice else "any_order", items) if is_whole else text


def _rejoined(items: list[str], is_marked: bool) -> list[str]:
    """Mends the cuts that fell inside a command."""
    whole = items[:1] or [""]
    for item in items[1:]:
        last = whole[-1]
        if re.fullmatch(IDLING, item):
            continue
        if re.match(VERB, item):
            is_bare = re.fullmatch(rf"{VERB}(?: ahead| on| around| over)?", last)
            is_request = is_marked or re.match(rf"{ANY_VERB}|(?:to )?{DETERMINER}", whole[0])
            is_where = not is_marked and is_room(last) and not is_home(item)
            belongs = not is_home(last) and (is_bare or is_where or not is_request)
        else:
            is_open = re.search(r"\bbetween\b(?!.* and )(?!.*\b(?:two|[a-z]+[^s ]s)$)", last)
            is_apposed = not is_marked and re.match(
                rf"\w+ (?:\w+ )?one\b|{DETERMINER} {AMOUNT}|that |this |any (?:but|except) ", item
            )
            is_alone = re.match(ANY_VERB, whole[0]) and _stand_alone([last, item])
            belongs = is_open or is_apposed or not (is_marked or is_alone)
        whole[-1:] = [f"{last} and {item}"] if belongs else [last, item]
    return whole


def _stand_alone(phrases: list[str]) -> bool:
    """Whether none could be the anchor of a relation in the one before it."""
    is_own = [bool(re.match(VERB, phrase)) for phrase in phrases[1:]]
    relates = [re.search(RELATING, re.sub(VERB, "", each)) for each in phrases[:-1]]
    return all(own or not relation for own, relation in zip(is_own, relates, strict=True))


def _with_shared_noun(phrases: list[str]) -> list[str]:
    """In "the red or the blue chair", and "the red chair or the blue one", both are chairs."""
    after_look = rf"\b(?:{'|'.join(map(re.escape, LOOKS))}) (.+)"
    if first := re.search(after_look, phrases[0]):
        phrases = [p.removesuffix("one") + first[1] if p.endswith(" one") else p for p in phrases]
    noun = re.search(after_look, phrases[-1])
    is_cut_short = [each.rpartition(" ")[2] in LOOKS for each in phrases[:-1]]
    if not noun or not all(is_cut_short):
        return phrases
    return [f"{each} {noun[1]}" for each in phrases[:-1]] + phrases[-1:]


def _cut(text: str, separator: str) -> list[str]:
    pieces = [piece for each in re.split(separator, text) if (piece := _trimmed(each))]
    if len(pieces) > 2 * MAX_STEPS:
        raise PlanError(TOO_MANY_STEPS)
    return pieces or [""]


def _trimmed(text: str) -> str:
    return text.strip(" ,.;:!?")


def _group(order: Order, parts: Iterable[Part]) -> Part:
    flat: list[Part] = []
    for part in parts:
        flat += part.parts if isinstance(part, Outline) and part.order == order else [part]
    return flat[0] if len(flat) == 1 else Outline(order, flat)
