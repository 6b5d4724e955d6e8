"""Finds what "it" or "the one" points back to: "there is a mop by the door, go to it"."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from covey.language.lexicon import look_family
from covey.language.parsing.chain import Attachment
from covey.language.parsing.cursor import COMMA, Cursor
from covey.language.parsing.draft import Draft, Tie
from covey.language.parsing.nouns import phrase_ahead, read_noun_phrase
from covey.language.parsing.phrases import Token
from covey.language.parsing.targets import Found, read_details

IDENTIFYING = ("colour", "material")  # the looks that tell a thing from others of its kind


def first_named(tokens: Sequence[Token], attachment: Attachment) -> Found | None:
    """The first thing that is named. In "I left my keys on the desk", it is the desk."""
    cursor, owned = Cursor(subject_first(tokens)), None
    while not cursor.sees("end"):
        is_asked = cursor.at == 0 and cursor.peek().text == "what"
        head = None if cursor.sees("word") else read_noun_phrase(cursor)
        if head is None:
            cursor.next()
        elif head.is_known or is_asked:
            found = read_details(Cursor(cursor.tokens, cursor.at), head, attachment)
            is_defined = cursor.sees("is") and cursor.sees("one", ahead=2)  # "my desk is the one"
            is_described = any(look_family(x.word) in IDENTIFYING for x in head.looks)
            if head.article != "my" or is_defined or is_described:
                return found
            owned = owned or found
    return owned


def with_it_spelt_out(tokens: Sequence[Token], earlier: Sequence[Token]) -> list[Token] | None:
    """Turns "the lamp next to it" into "the lamp next to the sofa", if a sofa came earlier."""
    clause = Cursor(tokens).rest_of_clause()
    at = next((at for at, token in enumerate(clause) if token.kind in ("it", "has", "without")), 0)
    is_anchor = (
        at > 1
        and clause[at].kind == "it"
        # Or "the table that it is on".
        and (clause[at - 1].kind in ("link", "to", "from", "pick") or clause[-1].kind == "link")
    )
    cursor = Cursor(earlier)
    while is_anchor and clause[at].text != "there" and not cursor.sees("end"):
        phrase = None if cursor.sees("word") else phrase_ahead(cursor)
        if phrase and phrase.is_known and phrase.article != "my":
            named = takewhile(lambda token: token.kind != "and", cursor.rest_of_clause())
            return [*tokens[:at], *named, *tokens[at + 1 :]]
        cursor.next()
    return None


def inherit(draft: Draft, before: Sequence[Token], attachment: Attachment) -> None:
    """Gives "the left one" the name and the details of the things that were named before.

    What was ruled out before stays so: "not the red chair, the other chair".
    """
    found = first_named(before, attachment)
    if found is None or found.draft.name is None:
        return
    earlier, is_named = found.draft, draft.name is not None
    if is_named and not draft.is_same(earlier):
        return
    draft.name, draft.is_known = draft.name or earlier.name, True
    # "Not the red chair", or "the red chair is taken".
    is_faulted = found.word_after.kind == "is" and earlier.looks and not earlier.ties
    lead = takewhile(lambda token: not token.is_name, before)
    is_denied = any(token.kind in ("not", "forbid") for token in list(lead)[-5:])
    if earlier.details and (is_denied or (is_faulted and not is_named)):
        draft.ties.append(Tie("is", [earlier], negated=True))
    elif not is_named and not earlier.order and all(token.kind != "one" for token in before):
        draft.absorb(earlier)


def recall(draft: Draft, earlier: Draft) -> None:
    """Gives "that desk" what was said of it in "there is a cup on the desk"."""
    if earlier.name and draft.is_same(earlier):
        draft.absorb(earlier)
        return
    for tie in earlier.ties:
        if len(tie.anchors) == 1 and draft.is_same(tie.anchors[0]):
            draft.absorb(tie.anchors[0])
            subject = replace(earlier, ties=[])
            draft.ties.append(replace(tie, anchors=[subject], reversed=not tie.reversed))


def subject_first(tokens: Sequence[Token]) -> Sequence[Token]:
    """Turns "by the door there is a mop" round."""
    verb = next((at for at, token in enumerate(tokens) if token.kind == "is"), 0)
    if Cursor(tokens).peek().text == "somewhere" and any(t.value == "there" for t in tokens):
        return subject_first(tokens[1:])
    cursor, first = Cursor(tokens, verb), Cursor(tokens).peek()
    is_inverted = verb and (first.kind == "link" or first.text.startswith("in "))
    if not is_inverted or cursor.sees("relative", ahead=-1) or not phrase_ahead(cursor, 1):
        return tokens
    return [*cursor.rest_of_clause(), COMMA, *tokens[:verb], *tokens[cursor.at :]]
