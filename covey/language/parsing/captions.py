"""Reads a sentence with no known verb: "the mop, please", "there is a mop by the door"."""

from collections.abc import Sequence
from itertools import pairwise

from covey.language.lexicon import BODY_PARTS, look_family
from covey.language.parsing.antecedents import IDENTIFYING, first_named, subject_first
from covey.language.parsing.chain import SURFACES, Attachment
from covey.language.parsing.cursor import BOUNDARIES, Cursor
from covey.language.parsing.draft import Draft
from covey.language.parsing.openings import presents_a_thing
from covey.language.parsing.phrases import Token
from covey.language.parsing.places import read_place
from covey.language.parsing.spelling import could_be_noun
from covey.language.parsing.targets import Found, read_details, read_target
from covey.language.query import Place

_DESCRIBED = 3  # so many details make a description of any sentence
_STATING = ("is", "are", "was", "were", "there is", "there are", "has", "have", "will")
_NOT_BEFORE_PLACES = ("noun", "link", "speaker")
_HALFWAY = ("halfway", "half way", "midway")


def read_caption(tokens: Sequence[Token], attachment: Attachment) -> Found | Place | None:
    cursor = Cursor(subject_first(tokens))
    while _is_address(cursor):
        cursor.next()
        cursor.skip("comma")
    cursor.skip("aside", "and", "hedge")
    return (
        _measured_place(tokens, attachment)
        or _after_unknown_verb(cursor, attachment)
        or _named_at_once(cursor, attachment)
        or _after_chat(tokens, attachment)
        or _described(tokens, attachment)
        or _measured_place(tokens, attachment, is_anywhere=True)
        or _sent_to(tokens, attachment)
    )


def _is_address(cursor: Cursor) -> bool:
    is_robot = cursor.peek().text == "robot" and cursor.sees("comma", "article", "to", ahead=1)
    return is_robot or (cursor.sees("word", "aside", "article") and cursor.sees("comma", ahead=1))


def _measured_place(
    tokens: Sequence[Token], attachment: Attachment, *, is_anywhere: bool = False
) -> Place | None:
    """A distance before any thing is named starts a place: "mark 2 m left of the sofa"."""
    for at, token in enumerate(tokens):
        is_measured = Cursor(tokens, at + 1).sees("link", "side", "from", "toward", "past")
        if (token.kind == "distance" and is_measured) or token.text.startswith(_HALFWAY):
            return read_place(Cursor(tokens, at), attachment)
        if token.kind == "distance" or (token.kind in _NOT_BEFORE_PLACES and not is_anywhere):
            break
    return None


def _after_unknown_verb(cursor: Cursor, attachment: Attachment) -> Found | None:
    """For "trundle over to the mop"."""
    ahead = Cursor(cursor.tokens, cursor.at)
    while ahead.at - cursor.at < 3 and ahead.take("word", "link", "me"):
        pass
    is_by = ahead.at - cursor.at == 3 and ahead.peek(-1).value == "near"  # "report back at"
    is_after_preamble = (
        ahead.at > cursor.at and ahead.sees("comma") and ahead.peek(1).value == "the"
    )
    if (is_by or is_after_preamble or ahead.take("to", "toward")) and ahead.sees(
        "article", "noun", "comma"
    ):
        found = read_target(ahead.tokens[ahead.at :], attachment)
        if isinstance(found, Found) and not found.is_vague:
            found.is_doubtful = not found.draft.is_known
            return found
    return None


def _named_at_once(cursor: Cursor, attachment: Attachment) -> Found | Place | None:
    tokens = cursor.tokens
    is_presented = presents_a_thing(tokens[cursor.at :])
    cursor.at += cursor.sees("it") or cursor.peek().text == "which"
    target = read_target(tokens[cursor.at :], attachment)
    is_statement = any(
        token.text in _STATING and before.kind != "relative"
        for before, token in pairwise([Token("stop"), *tokens])
    )
    if isinstance(target, Place):
        is_about_things = any(t.is_name or t.kind in ("distance", "room") for t in tokens)
        return target if is_about_things and not is_statement else None
    if target is None or target.is_vague:
        return None
    if is_presented and target.draft.is_known and target.draft.details >= 2:
        target.goes_on = True
    elif not _is_caption(target, is_statement):
        return None
    is_plain = target.draft.is_known and not (is_statement or target.passed_over)
    target.is_doubtful = not is_plain and target.draft.details < _DESCRIBED
    return target


def _is_caption(found: Found, is_statement: bool) -> bool:
    """Tells "the lamp is by the bed" from "the lamp by the bed is broken"."""
    draft = found.draft
    if draft.article is None and found.word_after.kind == "article":
        return False  # "watch a film"
    if draft.name and not draft.is_known and draft.article not in ("the", "a"):
        if draft.name.split()[-1] in BODY_PARTS or draft.name.startswith("feeling "):
            return False
        is_alone = found.word_after.kind in (*BOUNDARIES, "link") and draft.article != "my"
        if not (is_alone and could_be_noun(draft.name.split()[-1]) and draft.name.count(" ") < 3):
            return False  # "thirsty", "water the plants"
    if is_statement:
        is_plain = not found.passed_over and bool(draft.order or _is_identified(draft))
        return is_plain or (draft.details >= _DESCRIBED and _is_identified(draft))
    ends_there = found.word_after.kind in (*BOUNDARIES, "aside") and draft.is_known
    is_chosen = draft.article != "my" and (_is_identified(draft) or bool(draft.order))
    return not found.passed_over or ends_there or is_chosen


def _after_chat(tokens: Sequence[Token], attachment: Attachment) -> Found | None:
    """For "let me think, it was a blue pillow" and "it is white and it is a desk"."""
    for at, token in enumerate(tokens):
        cursor = Cursor(tokens, at)
        if cursor.sees(*BOUNDARIES, "and", "hedge", "aside", ahead=-1):
            found = (
                read_details(cursor, Draft(stand_in="thing"), attachment)
                if token.kind == "it"
                else _named_at_once(cursor, attachment)
            )
            if isinstance(found, Found) and found.draft.is_known and _is_identified(found.draft):
                found.is_doubtful = found.goes_on = True
                return found
        if token.kind == "noun":
            break
    return None


def _sent_to(tokens: Sequence[Token], attachment: Attachment) -> Found | None:
    """For any words that lead to a thing: "it would be great if you went to the fridge"."""
    for at, token in enumerate(tokens):
        is_infinitive = token.value == "want" and Cursor(tokens, at + 1).sees("to")
        if is_infinitive or token.kind in ("speaker", "noun", "vague", "not"):
            break
        if token.kind in ("to", "toward") or token.text == "at":
            found = read_target(tokens[at + 1 :], attachment)
            if isinstance(found, Found) and found.draft.is_known and not found.passed_over:
                found.is_doubtful = True
                return found
    return None


def _described(tokens: Sequence[Token], attachment: Attachment) -> Found | None:
    found = first_named(tokens, attachment)
    if found and found.draft.details + found.goes_on >= _DESCRIBED and _is_identified(found.draft):
        found.is_doubtful = True
        return found
    return None


def _is_identified(draft: Draft) -> bool:
    """Whether it has a detail that serves to tell it from others."""
    anchors = (anchor for tie in draft.ties if not tie.is_loose for anchor in tie.anchors)
    return any(anchor.is_known and anchor.name not in SURFACES for anchor in anchors) or any(
        look_family(look.word) in IDENTIFYING for look in draft.looks
    )
