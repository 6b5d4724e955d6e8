"""Reads a choice that follows a noun: "second from the left", "that is nearest the door"."""

from covey.language.parsing.chain import Chain
from covey.language.parsing.cursor import Cursor
from covey.language.parsing.draft import Draft, Tie
from covey.language.parsing.nouns import read_noun_phrase

_BY_DISTANCE = ("nearest", "farthest")


def read_order(cursor: Cursor, chain: Chain, *, negated: bool) -> None:
    nth, word = cursor.take("ordinal"), cursor.take("pick", "side", "counting")
    later = Cursor(cursor.tokens, cursor.at).rest_of_clause()[:4]
    if word is None and any(token.kind == "counting" for token in later):
        while not (word := cursor.take("counting")):  # "third in line from the left"
            cursor.next()
    if word is None and not (nth and cursor.sees("from")):
        return  # "go to the chair first"
    if word and word.kind == "side" and "to" in word.text.split() and chain.is_unsettled:
        chain.settle("left of" if word.value == "left" else "right of")  # "with a lamp to the left"
        return
    order = word.value if word else "nearest"  # "second from the door"
    counted = (draft for draft in chain if draft.nth and not draft.order)
    owner = next(counted, None) or chain.owner(is_order=True)
    chain.return_to(owner)
    if order == "middle" and _read_middle_of(cursor, chain, owner):
        return
    if negated:
        excluded = Draft(stand_in="one")
        chain.tie(owner, Tie("is", [excluded], negated=True))
        owner = excluded
    owner.set_order(order)
    owner.nth = int(nth.value) if nth else owner.nth
    owner.is_counted |= word is None or word.kind == "counting"
    if order in _BY_DISTANCE:
        cursor.skip("to", "from")
        cursor.at += cursor.peek().text == "by"
        read_order_anchor(cursor, chain, owner)


def awaiting_anchor(chain: Chain) -> Draft | None:
    """The phrase that "from the door" would complete: "the farthest chair", "the second chair"."""
    for draft in chain:
        if not draft.order_anchor and (
            draft.order in _BY_DISTANCE or (draft.nth and not draft.order)
        ):
            return draft
    return None


def read_order_anchor(cursor: Cursor, chain: Chain, owner: Draft) -> None:
    if owner.order is None:
        owner.order, owner.is_counted = "nearest", True
    if not cursor.take("me") and (anchor := read_noun_phrase(cursor)):
        chain.return_to(owner)
        owner.order_anchor = anchor
        chain.open(anchor)


def _read_middle_of(cursor: Cursor, chain: Chain, owner: Draft) -> bool:
    """Reads "the vase in the middle of the table", which is no choice among vases."""
    ahead = Cursor(cursor.tokens, cursor.at + 1)
    other = read_noun_phrase(ahead) if cursor.sees("of") else None
    if not (other and other.name and owner.name) or owner.is_same(other):
        return False
    anchors, is_several = [other], ahead.peek(-1).text.endswith("s")
    if ahead.take("and") and (second := read_noun_phrase(ahead)):
        anchors, is_several = [other, second], True
    cursor.at = ahead.at
    chain.tie(owner, Tie("between" if is_several else "on", anchors))
    return True
