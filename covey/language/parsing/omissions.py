"""Recognises what a reading has left out, where that changes what was asked."""

import re
from collections.abc import Sequence

from covey.language.command import things_in
from covey.language.parsing.cursor import BOUNDARIES, Cursor
from covey.language.parsing.nouns import read_noun_phrase
from covey.language.parsing.phrases import Token
from covey.language.query import Place, Query, Refusal

_CONDITION = Refusal(
    reason='A command cannot test a condition. For a choice, say "either the sofa or the bed".'
)
_SEVERAL = Refusal(
    reason='A goal is one thing. Say "a chair", or tell them apart: "the red chair and the blue '
    'chair in any order".'
)
_NO_UNIT = Refusal(
    reason='A number in that has no unit. Say "2 m left of the sofa", or "the second chair from '
    'the left".'
)
_REPEAT = Refusal(reason='A command cannot repeat. Say each step in turn, with "then".')
_TIME = Refusal(reason='Robots share no clock. Say it when it is due, or "when the bell rings".')

_OTHERWISE = re.compile(r"\b(otherwise|failing that|if not)\b")
_REPEATS = re.compile(r"\b(twice|thrice|\w+ times|for ?ever|repeatedly)( [,.]|$)|back and forth")
_TIME_UNITS = ("seconds", "secs", "minute", "minutes", "min", "mins", "hour", "hours")
_BEFORE_TIMES = ("in", "after", "for", "within", "wait", "every")
_DIRECTIONS = ("left of", "right of", "in front of", "behind", "above", "under")


def refuse_omission(query: Query, words: Sequence[str], tokens: Sequence[Token]) -> Refusal | None:
    """`query` is the likeliest reading, and no need. A description may say anything in passing."""
    if _has_fallback(tokens) or (not query.is_description and _has_condition(query, words, tokens)):
        return _CONDITION
    if query.is_description:
        return None
    if _asks_for_several(query, words, tokens):
        return _SEVERAL
    if _lacks_unit(query, tokens):
        return _NO_UNIT
    if _REPEATS.search(" ".join(words)) and all(token.kind != "speaker" for token in tokens):
        return _REPEAT
    return _TIME if _is_timed(tokens) else None


def _opens_condition(token: Token) -> bool:
    return token.kind in ("aside", "word") and bool(re.match(r"(if|unless|in case)\b", token.text))


def _has_fallback(tokens: Sequence[Token]) -> bool:
    """As in "... If it is not there, find the bed", which would pass for a description."""
    for at, token in enumerate(tokens):
        if _opens_condition(token) and any(t.kind == "noun" for t in tokens[:at]):
            is_denied = any({"not", "no"} & {*t.text.split()} for t in tokens[at : at + 4])
            orders = [i for i in range(at, len(tokens)) if tokens[i].kind == "verb"]
            if is_denied and orders and any(t.kind == "noun" for t in tokens[orders[0] :]):
                return True
    return False


def _has_condition(query: Query, words: Sequence[str], tokens: Sequence[Token]) -> bool:
    """But "if there is a mop, go to it" loses nothing, nor does "if you have time"."""
    things = list(things_in(query.target))
    kept = " ".join(f"{t.name} {' '.join(look.word for look in t.looks)}" for t in things)
    is_lost = any(token.kind == "noun" and token.value not in kept for token in tokens)
    for at, token in enumerate(tokens):
        after = Cursor(tokens, at + 1)
        if token.text == "unless it is" and after.sees("word") and after.peek().value not in kept:
            return True
        if _opens_condition(token) and is_lost and not after.sees("speaker"):
            return True
    return is_lost and bool(_OTHERWISE.search(" ".join(words)))


def _asks_for_several(query: Query, words: Sequence[str], tokens: Sequence[Token]) -> bool:
    """As in "all the chairs" and "two chairs". "The two chairs" stand in one place."""
    thing = query.target
    if isinstance(thing, Place) or thing.pick or any(token.kind == "one" for token in tokens):
        return False
    verbs = [at for at, token in enumerate(tokens) if token.kind == "verb"]
    cursor = Cursor(tokens, verbs[0] + 1 if verbs else 0)
    cursor.skip("to")
    first, phrase = cursor.peek(), read_noun_phrase(cursor)
    if phrase is None or phrase.name != thing.name:
        return False
    is_both = "both" in words and not (thing.relations or "and" in words)  # it is no token
    is_counted = first.kind == "number" and first.amount > 1
    is_plural = cursor.peek(-1).text.endswith("s")
    return first.text in ("every", "each") or (
        is_plural and (first.text == "all" or is_both or is_counted)
    )


def _lacks_unit(query: Query, tokens: Sequence[Token]) -> bool:
    """As in "two to the right of the fridge" and "go forward 2"."""
    for at, token in enumerate(tokens):
        if token.kind != "number":
            continue
        before, after = Cursor(tokens, at).peek(-1), Cursor(tokens, at).peek(1)
        is_directed = after.kind == "side" or (after.kind == "link" and after.value in _DIRECTIONS)
        if is_directed and before.kind in ("end", "stop", "verb", "to", "noun", "one", "vague"):
            return True
        is_last = after.kind in BOUNDARIES and before.kind in ("link", "side")
        if is_last and isinstance(query.target, Place):
            return True
    return False


def _is_timed(tokens: Sequence[Token]) -> bool:
    """As an order is by "in 5 minutes". In "my train goes in 5 minutes" that is only a reason."""
    cursor = Cursor(tokens)
    while not cursor.sees("end"):
        clause = cursor.rest_of_clause()
        cursor.next()
        for at, token in enumerate(clause):
            is_order = at <= 2 or clause[0].kind == "verb"
            is_told = any(t.kind in ("speaker", "is", "has", "relative") for t in clause[:at])
            is_time = token.text in _TIME_UNITS and clause[at - 1].kind in ("number", "article")
            is_when = at >= 2 and clause[at - 2].text in _BEFORE_TIMES  # unlike "got a minute?"
            if is_time and is_when and is_order and not is_told and clause[at - 1].value != "the":
                return True
    return False
