"""Finds the request in a sentence, among its politeness, reasons and second thoughts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from covey.language.lexicon import look_family
from covey.language.parsing.draft import Draft, Tie
from covey.language.parsing.nouns import read_noun_phrase
from covey.language.parsing.phrases import Token
from covey.language.parsing.places import read_place
from covey.language.parsing.spelling import could_be_noun
from covey.language.parsing.targets import Found, read_details, read_target
from covey.language.parsing.things import Attachment
from covey.language.parsing.tokens import BOUNDARIES, Cursor
from covey.language.query import Place, Query, Refusal, Thing

_FORBIDDEN = Refusal(reason="That says where not to go. Say where to go.")
_NOWHERE = Refusal(reason='That does not say where to go. Try "go to the sofa".')
_COMMA = Token("comma")
_MOST_VERBS = 8


@dataclass
class Request:
    """One way of reading a sentence."""

    said: str
    tokens: Sequence[Token]
    attachment: Attachment

    def read(self) -> list[Query] | Refusal:
        """The likeliest meaning, and after it a need, where that is possible too."""
        self._take_back()
        verbs = [at for at, token in enumerate(self.tokens) if token.kind == "verb"]
        allowed = [at for at in verbs if not self._is_forbidden(at)][:_MOST_VERBS]
        for at in sorted(allowed, key=lambda at: self.tokens[at].value != "go"):
            if queries := self._after_verb(at):
                return queries
        if Cursor(self.tokens).sees("not", "forbid") and not allowed:
            return _FORBIDDEN
        if queries := self._with_no_verb():
            return queries
        if len(allowed) < len(verbs) and any(self.tokens[at].value == "go" for at in verbs):
            return _FORBIDDEN
        has_content = any(t.kind in ("word", "noun", "look", "vague") for t in self.tokens)
        is_measure = any(token.kind == "distance" for token in self.tokens)
        return [self._need()] if has_content and not (is_measure and allowed) else _NOWHERE

    def _take_back(self) -> None:
        """Keeps the second thought of "go to the sofa, no wait, the bed"."""
        for at, token in reversed(list(enumerate(self.tokens))):
            if token.kind != "correction":
                continue
            rest = Cursor(self.tokens, at + 1)
            rest.skip("comma", "stop", "verb", "to")
            phrase = read_noun_phrase(Cursor(self.tokens, rest.at))
            if phrase and phrase.is_known:
                self.tokens = [Token("verb", "go"), *self.tokens[rest.at :]]
                return

    def _is_forbidden(self, at: int) -> bool:
        for token in reversed(self.tokens[max(at - 4, 0) : at]):
            if token.kind in ("not", "forbid"):
                return True
            if token.kind not in ("verb", "to", "speaker", "word", "me", "aside"):
                break
        return False

    def _need(self, draft: Draft | None = None) -> Query:
        pick = draft.thing().pick if draft and draft.order in ("nearest", "farthest") else None
        return Query(target=Thing(need=self.said[:500], pick=pick))

    def _query(self, found: Found, *, is_bare: bool = False) -> Query:
        is_hedged = any(token.kind == "hedge" for token in self.tokens[2:])
        return found.query(is_hedged=is_hedged, is_bare=is_bare)

    def _after_verb(self, at: int) -> list[Query]:
        verb, rest = self.tokens[at], [*self.tokens[at + 1 :], *self._fronted(at)]
        target = read_target(rest, self.attachment)
        if isinstance(target, Place):
            return self._place(target, rest, at)
        if target is None:
            points_back = Cursor(rest).sees("it", "relative", *BOUNDARIES) or rest[0].kind == "to"
            is_pronoun = points_back and not any(t.kind == "word" for t in rest[:2])
            earlier = self._earlier(at) if is_pronoun and verb.value == "go" else None
            return [self._query(earlier)] if earlier else []
        draft = target.draft
        if draft.stand_in == "one" and (earlier := self._earlier(at)):
            self._inherit(draft, earlier.draft, at)
        if (draft.is_room or draft.is_known) and (onward := self._onward(draft, at)):
            return onward
        if target.is_vague:
            is_named_later = self._names_a_target_after(at)
            return [] if is_named_later or not target.passed_over else [self._need(draft)]
        return self._wanted(target, verb) if verb.value == "want" else self._sought(target)

    def _place(self, place: Place, rest: Sequence[Token], at: int) -> list[Query]:
        anchors = [anchor for clause in place.clauses for anchor in clause.anchors if anchor]
        if not anchors and (earlier := self._earlier(at)):
            place = read_place(Cursor(rest), self.attachment, earlier.draft) or place
        is_wish = any(token.kind == "speaker" for token in self.tokens[: at + 1]) or (
            self.tokens[at].value == "want"
        )
        is_plain = all(clause.distance_m is None for clause in place.clauses)
        if is_plain and ((is_wish and not any(token.is_name for token in rest)) or not anchors):
            return []  # "I need to get in shape"
        return [Query(target=place)]

    def _sought(self, found: Found) -> list[Query]:
        draft = found.draft
        if draft.name and not draft.is_known and draft.article in (None, "some"):
            is_wish = any(token.kind == "speaker" or token.value == "want" for token in self.tokens)
            return [self._need()] if is_wish else [self._query(found), self._need()]
        return [self._query(found)]

    def _wanted(self, found: Found, verb: Token) -> list[Query]:
        """Tells "I need the mop" from "I need a nap" and "I need my phone charged"."""
        draft, after = found.draft, found.word_after
        is_acted_on = after.kind in ("word", "look") and not (
            after.text.endswith("ing") and draft.ties
        )
        if is_acted_on or (after.kind == "of" and found.passed_over):
            return []
        if draft.is_known or draft.name is None:
            is_mass = draft.article in (None, "some") or draft.most
            return [self._query(found), *[self._need()] * bool(is_mass)]
        is_direct = not verb.text.startswith("to ") and draft.article == "the"
        return [self._query(found), self._need()] if is_direct else []

    def _fronted(self, at: int) -> list[Token]:
        """What stands before the verb and belongs after it: "in the kitchen, find the mug"."""
        start = max((i + 1 for i in range(at) if self.tokens[i].kind == "stop"), default=0)
        before = list(self.tokens[start:at])
        if not before or before[0].kind not in ("link", "from", "counting", "distance"):
            return []
        clause = Cursor(before).rest_of_clause()
        is_about_things = any(t.is_name or t.kind in ("room", "counting") for t in clause)
        is_partitive = before[0].text.startswith("among") or any(t.kind == "is" for t in clause)
        return [_COMMA, *clause] if is_about_things and not is_partitive else []

    def _earlier(self, at: int) -> Found | None:
        """What "it" or "the one" points back to: "there is a mop by the door, go to it"."""
        found = list(self._named_before(at))
        return next((f for f in found if f.draft.article != "my"), found[0] if found else None)

    def _named_before(self, end: int) -> Iterator[Found]:
        tokens = list(self.tokens[:end])
        if tokens and tokens[0].kind == "link":  # "by the door there is a mop"
            verb = next((at for at, t in enumerate(tokens) if t.kind == "is"), 0)
            tokens = [*tokens[verb:], _COMMA, *tokens[:verb]] if verb else tokens
        cursor = Cursor(tokens)
        while not cursor.sees("end"):
            head = None if cursor.sees("word") else read_noun_phrase(cursor)
            if head and head.is_known:
                yield read_details(Cursor(tokens, cursor.at), head, self.attachment)
                if head.article != "my":
                    return
            cursor.at += head is None

    def _inherit(self, draft: Draft, earlier: Draft, at: int) -> None:
        draft.name, draft.is_known = earlier.name, True
        if any(token.kind in ("not", "forbid") for token in self.tokens[: min(at, 2)]):
            draft.ties.append(Tie("is", [earlier], negated=True))
        elif not earlier.order and sum(t.kind == "one" for t in self.tokens[:at]) == 0:
            draft.absorb(earlier)

    def _onward(self, draft: Draft, at: int) -> list[Query]:
        """For "go to the kitchen and find the mug", and "find the sofa, then go 1 m left of it"."""
        for later in range(at + 2, len(self.tokens)):
            token = self.tokens[later]
            if token.kind != "verb" and token.text != "then":
                continue
            rest = self.tokens[later + 1 :]
            target = read_target(rest, self.attachment)
            if isinstance(target, Found) and draft.is_room and target.draft.is_known:
                target.draft.room = target.draft.room or draft.room
                return [self._query(target)]
            if isinstance(target, Place) and not any(any(c.anchors) for c in target.clauses):
                place = read_place(Cursor(rest), self.attachment, draft)
                return [Query(target=place)] if place else []
        return []

    def _names_a_target_after(self, at: int) -> bool:
        """As in "I need somewhere to sit, so go to the sofa"."""
        return any(
            token.value == "go" and self.tokens[later - 1].kind in (*BOUNDARIES, "aside")
            for later, token in enumerate(self.tokens)
            if later > at
        )

    def _with_no_verb(self) -> list[Query]:
        """For "the mop, please", "trundle to the mop" and "there is a mop by the door"."""
        cursor = Cursor(self.tokens)
        while (cursor.sees("comma", ahead=1) and cursor.sees("word", "aside")) or (
            cursor.peek().text == "robot" and cursor.sees("comma", "article", "to", ahead=1)
        ):
            cursor.at += 1 + cursor.sees("comma", ahead=1)
        cursor.skip("aside", "and", "hedge")
        for ahead in (0, 1, 2):
            is_way = cursor.sees("to", "toward", ahead=ahead) and cursor.sees(
                "article", "distance", ahead=ahead + 1
            )
            if is_way and all(cursor.sees("word", "link", "me", ahead=i) for i in range(ahead)):
                target = read_target(self.tokens[cursor.at + ahead + 1 :], self.attachment)
                if isinstance(target, Found) and not target.is_vague:
                    return [self._query(target)]
        cursor.at += cursor.sees("word") and cursor.sees("distance", "link", ahead=1)
        is_statement = cursor.sees("it") and cursor.sees("is", ahead=1)
        cursor.at += is_statement or cursor.peek().text in ("which", "this")
        is_statement |= cursor.take("is") is not None
        target = read_target(self.tokens[cursor.at :], self.attachment)
        if isinstance(target, Place):
            is_about_things = any(t.is_name or t.kind in ("distance", "room") for t in self.tokens)
            return [Query(target=target)] if is_about_things and not is_statement else []
        return self._caption(target, is_statement) if target and not target.is_vague else []

    def _caption(self, found: Found, is_statement: bool) -> list[Query]:
        """Tells "the lamp is by the bed" from "the lamp is broken"."""
        draft = found.draft
        is_statement |= found.word_after.kind in ("is", "has")
        is_placed = any(
            anchor.is_known and anchor.name not in ("floor", "ground")
            for tie in draft.ties
            for anchor in tie.anchors
            if not tie.is_loose
        )
        colours = sum(look_family(look.word) in ("colour", "material") for look in draft.looks)
        if draft.is_known and (is_placed or colours) and draft.details >= 3:
            return [self._query(found, is_bare=True), *[self._need()] * bool(found.passed_over)]
        if found.passed_over and not (draft.is_known and found.word_after.kind in BOUNDARIES):
            is_plain = draft.is_known and is_placed and not is_statement and draft.article != "my"
            return [self._query(found, is_bare=True), self._need()] if is_plain else []
        if is_statement:
            is_telling = is_placed or colours or draft.order
            return [self._query(found, is_bare=True), self._need()] if is_telling else []
        if draft.is_known or draft.name is None or draft.article == "the":
            return [self._query(found, is_bare=True)]
        is_noun = could_be_noun(draft.name.split()[-1]) and draft.article != "my"
        return [self._query(found, is_bare=True), self._need()] if is_noun else []
