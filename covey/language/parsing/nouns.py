"""Reads a noun phrase up to its head: "the second biggest non-red office chair"."""

from covey.language.lexicon import plain_name
from covey.language.parsing.cursor import BOUNDARIES, Cursor
from covey.language.parsing.draft import Draft
from covey.language.parsing.phrases import Kind, Token
from covey.language.parsing.spelling import could_be_noun
from covey.language.query import Look

# Names that say too little by themselves: "the appliance that keeps food cold".
BROAD_NAMES = {"appliance", "machine", "device", "gadget", "tool", "furniture"}
PARTICLES = {"up", "down", "back", "across", "out", "over", "on", "off", "along", "around"}
_NOMINAL: tuple[Kind, ...] = ("noun", "word", "look", "room", "one", "vague")
_LONGEST_NAME = 64


def read_noun_phrase(cursor: Cursor) -> Draft | None:
    """Leaves the cursor where it was if no noun phrase starts there."""
    start, draft = cursor.at, Draft()
    words: list[Token] = []
    while _read_modifier(cursor, draft, words):
        pass
    _read_head(cursor, draft, words)
    if not (draft.name or draft.stand_in or draft.room):
        has_article = draft.article or "the" in Cursor(cursor.tokens, start).peek().text.split()
        if not (has_article and (draft.order or draft.nth)) and draft.count is None:
            cursor.at = start
            return None
        draft.stand_in, draft.is_elided = "one", True
    return draft


def phrase_ahead(cursor: Cursor, ahead: int = 0) -> Draft | None:
    return read_noun_phrase(Cursor(cursor.tokens, cursor.at + ahead))


def read_look(cursor: Cursor, *, negated: bool = False) -> Look:
    """One look, or a choice of them: "red or blue"."""
    words = [cursor.next().value]
    while cursor.peek().text == "or" and cursor.sees("look", ahead=1) and not negated:
        cursor.next()
        words.append(cursor.next().value)
    return Look(word=" or ".join(words[:4]), negated=negated)


def _read_modifier(cursor: Cursor, draft: Draft, words: list[Token]) -> bool:
    token, is_first = cursor.peek(), not (words or draft.looks)
    goes_on = cursor.sees(*_NOMINAL, ahead=1)
    match token.kind:
        case "article" if is_first and not draft.order:
            draft.article = token.value
        case "bound" if cursor.sees("number", ahead=1) or token.value == "or more":
            draft.bound = "at least" if token.value == "or more" else token.value
        case "number" if is_first:
            draft.count = int(token.amount)
        case "most" if is_first and goes_on:
            draft.most = token.value
        case "ordinal":
            draft.nth = int(token.value)
        case "pick" | "side" | "counting" if not words or goes_on:
            draft.set_order(token.value)
            draft.is_counted |= token.kind == "counting"
        case "link" if token.text in ("nearby", "near") and draft.article and goes_on:
            draft.set_order("nearest")
        case "one" if cursor.sees("of", ahead=1) or cursor.peek(1).text.startswith("among"):
            pass
        case "of" | "link" if _is_partitive(cursor, draft, words):
            cursor.next()
            cursor.skip("article", "number")
            return True
        case "not" if cursor.sees("look", ahead=1) and not words and cursor.peek(2).text != "nor":
            cursor.next()
            draft.looks.append(Look(word=cursor.peek().value, negated=True))
        case "look" if goes_on or not token.is_name or _joins_looks(cursor, 1):
            if token.is_name and cursor.sees("word", ahead=1) and not _has_head(cursor, 1):
                return False
            draft.looks.append(read_look(cursor))
            return True
        case "and" | "comma" if not is_first and _joins_looks(cursor, 0):
            pass
        case "room" if cursor.sees("noun", "look", "one", ahead=1):
            draft.room = token.value
        case "word" if _has_head(cursor, 1) or _joins_looks(cursor, 1):
            words.append(token)
        case _:
            return False
    cursor.next()
    return True


def _is_partitive(cursor: Cursor, draft: Draft, words: list[Token]) -> bool:
    """As in "the tallest of the lamps", or "one of the chairs"."""
    follows_choice = draft.order or draft.nth or cursor.sees("one", ahead=-1) or draft.article
    is_of = cursor.sees("of") or cursor.peek().text.startswith("among")
    return is_of and not words and bool(follows_choice)


def _joins_looks(cursor: Cursor, ahead: int) -> bool:
    """As in "big, comfy sofa" or "black and white rug"."""
    return (
        cursor.sees("and", "comma", ahead=ahead)
        and cursor.sees("look", "word", ahead=ahead - 1)
        and (
            cursor.sees("look", ahead=ahead + 1)
            or (cursor.sees("look", ahead=ahead - 1) and cursor.sees("word", ahead=ahead + 1))
        )
        and cursor.sees(*_NOMINAL, "comma", ahead=ahead + 2)
        and not (cursor.peek(ahead - 1).is_name and cursor.sees("word", ahead=ahead + 1))
    )


def _has_head(cursor: Cursor, ahead: int) -> bool:
    """Whether more of the noun phrase starts here."""
    token = cursor.peek(ahead)
    if token.kind == "word":
        is_verb = cursor.sees("article", "it", "me", ahead=ahead + 1)
        return not (is_verb or token.text in PARTICLES) and (
            could_be_noun(token.value) or cursor.sees("noun", ahead=ahead + 1)
        )
    return token.kind in _NOMINAL


def _read_head(cursor: Cursor, draft: Draft, words: list[Token]) -> None:
    head = cursor.take("noun", "word", "look", "room", "one", "vague")
    if head is None:
        return
    if head.kind == "room":
        draft.room = head.value
    elif head.kind in ("one", "vague"):
        draft.stand_in = head.value or "one"
    elif head.kind == "word" or (words and head.value == "machine"):
        # With no known noun, nothing tells a compound's first word from an adjective.
        # Nor is a "popcorn machine" just any machine.
        said = [*words, head, *_read_numeral(cursor)]
        draft.name = plain_name(" ".join(word.text for word in said))[-_LONGEST_NAME:]
        return
    else:
        parts, draft.is_known = [head.value], True
        while cursor.sees("noun", "word") and _has_head(cursor, 0) and parts[-1] not in BROAD_NAMES:
            draft.is_known = cursor.sees("noun")
            parts.append(cursor.next().value)
        draft.name = plain_name(" ".join(parts))[-_LONGEST_NAME:]
        if cursor.peek().value == "thing" or cursor.sees("one"):
            cursor.next()  # "the lamp thing"
        words = [*words, *_read_numeral(cursor)]
    draft.looks += [Look(word=word.text[:_LONGEST_NAME]) for word in words]


def _read_numeral(cursor: Cursor) -> list[Token]:
    """That of "xbox 360" or "desk 4", which counts nothing."""
    is_numeral = cursor.sees("number") and cursor.peek().text.isdigit()
    is_last = cursor.sees(*BOUNDARIES, "link", "has", "relative", "and", ahead=1)
    return [cursor.next()] if is_numeral and is_last else []
