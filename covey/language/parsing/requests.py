"""Finds the request in a sentence, among its politeness, reasons and second thoughts."""

from collections.abc import Sequence
from dataclasses import replace

from covey.language.parsing.antecedents import first_named, inherit, recall, with_it_spelt_out
from covey.language.parsing.captions import read_caption
from covey.language.parsing.chain import Attachment
from covey.language.parsing.cursor import BOUNDARIES, COMMA, Cursor
from covey.language.parsing.draft import Draft
from covey.language.parsing.openings import presents_a_thing, straightened
from covey.language.parsing.phrases import Token
from covey.language.parsing.places import read_place
from covey.language.parsing.targets import Found, read_target
from covey.language.query import Pick, Place, Query, Refusal, Thing

_FORBIDDEN = Refusal(reason="That says where not to go. Say where to go.")
_NOWHERE = Refusal(reason='That names no thing or place. Try "go to the sofa" or "go 2 m left".')
_MASS_ARTICLES = (None, "some", "any")  # "some coffee" is likelier a need than a thing
_AMONG = ("among", "amongst", "between")  # "between the two sofas, go to the red one"
_MOST_VERBS = 6
_LONGEST_NEED = 500


def as_need(said: str, pick: Pick | None = None) -> Query:
    return Query(target=Thing(need=said[:_LONGEST_NEED], pick=pick))


class Request:
    """One way of reading a sentence."""

    def __init__(self, said: str, tokens: Sequence[Token], attachment: Attachment) -> None:
        self._said, self._tokens, self._attachment = said, straightened(tokens), attachment

    def read(self) -> list[Query] | Refusal:
        """The likeliest meaning, and after it a need, where that is possible too."""
        tokens = self._tokens
        verbs = [at for at, token in enumerate(tokens) if token.kind == "verb"]
        if presents_a_thing(tokens):  # so "people come to it to check the time" is no order
            verbs = [at for at in verbs if not self._clause_before(at)]
        allowed = [at for at in verbs if not self._is_negated(at)][:_MOST_VERBS]
        for at in sorted(allowed, key=self._is_wish):
            if meanings := self._after_verb(at):
                return meanings
        is_told = Cursor(tokens).peek().text in (
            "my",
            "our",
            "he",
            "she",
            "they",
        )  # "my aunt can't walk"
        is_forbidden = not is_told and any(
            not self._is_wish(at) for at in verbs if self._is_negated(at)
        )
        if is_forbidden or (Cursor(tokens).sees("forbid") and not allowed):
            return _FORBIDDEN
        match read_caption(tokens, self._attachment):
            case Place() as place:
                return [Query(target=place)]
            case Found() as found:
                return self._meanings(found, is_caption=True)
        if found_later := self._named_in_order(allowed):
            return self._meanings(found_later)
        has_content = any(t.kind in ("word", "noun", "look", "vague", "speaker") for t in tokens)
        is_measure = allowed and any(token.kind == "distance" for token in tokens)
        return [self._need()] if has_content and not is_measure else _NOWHERE

    def _named_in_order(self, verbs: Sequence[int]) -> Found | None:
        """The last resort for an order in unknown words: "drive until you see the mop"."""
        is_wish = any(t.kind in ("speaker", "vague") or t.text == "where" for t in self._tokens)
        if not verbs or is_wish or self._is_wish(verbs[0]):
            return None
        found = first_named(self._tokens[verbs[0] + 1 :], self._attachment)
        return replace(found, is_doubtful=True) if found and found.draft.article != "my" else None

    def _clause_before(self, at: int) -> Sequence[Token]:
        ends = (i for i in range(at) if self._tokens[i].kind in (*BOUNDARIES, "and"))
        return self._tokens[max(ends, default=-1) + 1 : at]

    def _is_negated(self, at: int) -> bool:
        for token in reversed(self._tokens[max(at - 4, 0) : at]):
            if token.kind in ("not", "forbid"):
                return True
            if token.kind not in ("verb", "to", "speaker", "word", "me"):
                break
        return False

    def _is_wish(self, at: int) -> bool:
        """Whether the verb tells what the speaker wants or does, and gives the robot no order."""
        verb = self._tokens[at]
        if verb.value == "want":
            return True
        for token in reversed([*self._clause_before(at), verb]):
            if {"you", "me", "us", "so"} & set(token.text.split()):
                return False
            if token.kind == "speaker" or token.value == "want":
                return True
        return False

    def _need(self, draft: Draft | None = None) -> Query:
        """With `draft`, it keeps the choice of "the nearest place to sit"."""
        pick = draft.thing().pick if draft and draft.order in ("nearest", "farthest") else None
        return as_need(self._said, pick)

    def _meanings(self, found: Found, *, is_caption: bool = False) -> list[Query]:
        is_hedged = any(token.kind == "hedge" for token in self._tokens[2:])
        query = found.query(is_hedged=is_hedged, is_caption=is_caption)
        return [query, self._need()] if found.is_doubtful else [query]

    def _after_verb(self, at: int) -> list[Query] | Refusal:
        verb, rest = self._tokens[at], [*self._tokens[at + 1 :], *self._fronted(at)]
        rest = with_it_spelt_out(rest, self._tokens[:at]) or rest
        is_wish = self._is_wish(at)
        if is_wish and Cursor(rest).sees("to") and verb.value == "want":
            return []
        target = read_target(
            rest, self._attachment, skips_verb=verb.value == "move" and not is_wish
        )
        if isinstance(target, Place):
            return self._place(target, rest, at)
        if target is None:
            earlier = self._earlier(at) if _points_back(verb, rest) else None
            return self._meanings(earlier) if earlier else []
        draft = target.draft
        if draft.stand_in == "one" or draft.name:
            inherit(draft, self._tokens[:at], self._attachment)
        if draft.is_elided and not draft.name:
            return [] if is_wish else _NOWHERE
        if any(token.text == "that" for token in rest) and (earlier := self._earlier(at)):
            anchors = [anchor for tie in draft.ties for anchor in tie.anchors if anchor.name]
            for recalled in [draft] if draft.name and rest[0].text == "that" else anchors:
                recall(recalled, earlier.draft)
        if not is_wish and (onward := self._onward(draft, at)):
            return onward
        if target.is_vague:
            is_explained = target.passed_over or target.draft.looks
            return [self._need(draft)] if is_explained and not self._orders_after(at) else []
        is_target = _is_wanted(target, verb) if is_wish else _is_sought(target, verb)
        return self._meanings(target) if is_target else []

    def _place(self, place: Place, rest: Sequence[Token], at: int) -> list[Query]:
        if not _has_anchor(place) and (earlier := self._earlier(at)):
            place = read_place(Cursor(rest), self._attachment, earlier.draft) or place
        is_measured = any(clause.distance_m is not None for clause in place.clauses)
        is_figurative = self._is_wish(at) and not any(token.is_name for token in rest)
        return (
            [Query(target=place)]
            if is_measured or (_has_anchor(place) and not is_figurative)
            else []
        )

    def _fronted(self, at: int) -> list[Token]:
        """What stands before the verb and belongs after it: "in the kitchen, find the mug"."""
        start = max((i + 1 for i in range(at) if self._tokens[i].kind == "stop"), default=0)
        cursor = Cursor(self._tokens[start:at])
        if not cursor.sees("link", "from", "counting") or cursor.peek().text in _AMONG:
            return []
        clause = cursor.rest_of_clause()
        is_about_things = any(t.is_name or t.kind in ("room", "counting") for t in clause)
        return [COMMA, *clause] if is_about_things and all(t.kind != "is" for t in clause) else []

    def _earlier(self, at: int) -> Found | None:
        return first_named(self._tokens[:at], self._attachment)

    def _onward(self, draft: Draft, at: int) -> list[Query]:
        """For "go to the kitchen and find the mug" and "find the sofa, then go 1 m left of it"."""
        later = [
            self._tokens[i + 1 :]
            for i, token in enumerate(self._tokens)
            if i > at + 1
            and (token.kind == "verb" or token.text == "then")
            and not self._is_negated(i)
        ]
        for rest in later[:_MOST_VERBS]:
            spelt_out = with_it_spelt_out(rest, self._tokens[at + 1 :])
            target = read_target(spelt_out or rest, self._attachment)
            if isinstance(target, Found) and spelt_out and target.draft.is_known:
                return self._meanings(target)
            if isinstance(target, Found) and draft.is_room and target.draft.is_known:
                target.draft.room = target.draft.room or draft.room
                return self._meanings(target)
            if isinstance(target, Found) and target.draft.stand_in == "one" and draft.name:
                draft.absorb(target.draft)  # "go to the boxes and pick the grey one"
                return self._meanings(replace(target, draft=draft))
            if isinstance(target, Place) and spelt_out:
                return [Query(target=target)]
            is_offset = isinstance(target, Place) and not _has_anchor(target) and draft.is_known
            if is_offset and (place := read_place(Cursor(rest), self._attachment, draft)):
                return [Query(target=place)]
        return []

    def _orders_after(self, at: int) -> bool:
        """As in "find me somewhere to sit, go to the sofa"."""
        return any(
            token.value == "go" and self._tokens[i - 1].kind in (*BOUNDARIES, "aside", "and")
            for i, token in enumerate(self._tokens)
            if i > at
        )


def _has_anchor(place: Place) -> bool:
    return any(any(clause.anchors) for clause in place.clauses)


def _points_back(verb: Token, rest: Sequence[Token]) -> bool:
    cursor = Cursor(rest)
    cursor.skip("to", "link")
    # "The sofa is your goal", "the sofa is where I need you".
    is_implied = (verb.value == "go" or verb.text.startswith("i ")) and cursor.sees(*BOUNDARIES)
    return is_implied or cursor.sees("it") or cursor.peek().text == "that"


def _is_sought(found: Found, verb: Token) -> bool:
    """Any noun will do after an order, but not the "cold" of "stay cold"."""
    draft = found.draft
    if draft.name and not draft.is_known:
        found.is_doubtful = draft.article in _MASS_ARTICLES or "where" in verb.text
        return not (verb.value == "move" and draft.article is None)
    return True


def _is_wanted(found: Found, verb: Token) -> bool:
    """Tells "I need the mop" from "I need a nap" and "I need my phone charged"."""
    draft, after = found.draft, found.word_after
    if draft.name is None and after.kind == "look":
        return True  # "something red"
    is_acted_on = after.kind in ("word", "look") and not (after.text.endswith("ing") and draft.ties)
    is_acted_on |= verb.text == "get" and after.text.startswith(("off", "out"))
    is_helping = after.kind == "of" and (found.passed_over or draft.article == "a")  # "a cup of"
    if is_acted_on or is_helping or verb.value == "move":
        return False
    if draft.is_known or draft.name is None:
        # With no apple about, "I'd like an apple" is a need for the fruit bowl.
        found.is_doubtful = draft.article in (*_MASS_ARTICLES, "a")
        return True
    if verb.text == "go for":  # "a run"
        return False
    found.is_doubtful = True
    is_one_thing = draft.article == "the" and " " not in draft.name
    return (is_one_thing and not verb.text.startswith("to ")) or (
        verb.value == "go" and draft.article is not None
    )
