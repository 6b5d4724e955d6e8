"""What the words round the cursor tell the reader of details. Nothing here moves the cursor."""

from collections.abc import Sequence

from covey.language.parsing.chain import Chain
from covey.language.parsing.cursor import BOUNDARIES, Cursor
from covey.language.parsing.orders import awaiting_anchor
from covey.language.parsing.phrases import Token

_RAMBLING_COMMAS = 3


def starts_clause(cursor: Cursor) -> bool:
    """Whether an unknown word does. An adverb does not: "a chair, preferably blue"."""
    return cursor.sees(*BOUNDARIES, "and", ahead=-1) and not cursor.peek().text.endswith("ly")


def starts_statement(cursor: Cursor) -> bool:
    is_recalled = cursor.sees("comma") and cursor.peek(1).text.startswith(("i ", "we "))
    is_about_it = cursor.sees("it") and cursor.sees("is", ahead=1)
    return cursor.sees("stop") or is_recalled or is_about_it


def rambles(details: Sequence[Token]) -> bool:
    """Whether they come as a string of afterthoughts, none of which rules anything out."""
    kinds = [token.kind for token in details]
    return kinds.count("comma") >= _RAMBLING_COMMAS and not {"not", "without"} & set(kinds)


def ends_anchor(cursor: Cursor, chain: Chain) -> bool:
    if cursor.sees("from", "to"):
        return awaiting_anchor(chain) is None
    if cursor.sees("and") and chain.is_unsettled:
        return cursor.peek(1).value == "the"  # not in "with a cup and a book on it"
    is_own = cursor.sees("link") and cursor.sees("it", ahead=1) and not chain.is_unsettled
    is_away = cursor.peek().text == "away from"
    return (
        is_own or is_away or cursor.sees(*BOUNDARIES, "and", "distance", "toward", "verb", "aside")
    )


def goes_on_after_verb(cursor: Cursor) -> bool:
    """As in "the chairs that stand by the door" and "that does not happen to be red"."""
    if cursor.sees("to"):
        return cursor.sees("is", ahead=1)
    return cursor.sees("speaker") or cursor.sees("link", "side", "pick", "distance", ahead=1)


def ties_a_mention(cursor: Cursor) -> bool:
    """As "that" does. Whatever "the chair bordering the table" means, the table is close by."""
    before = cursor.peek(-1)
    if before.kind == "word":
        return before.text.endswith("ing") and cursor.sees("noun", "one", "is", "not", ahead=-2)
    return "relative" in (before.kind, cursor.peek(-2).kind)


def is_in_denied_list(cursor: Cursor, chain: Chain) -> bool:
    """After the comma of "not green, blue or red"."""
    ahead, looks = Cursor(cursor.tokens, cursor.at), chain.last[0].looks
    ahead.skip("look", "comma")
    is_list = cursor.sees("look", ahead=-2) and ahead.peek().value == "or"
    return is_list and bool(looks) and looks[-1].negated


def follows_several(chain: Chain) -> bool:
    tie = chain.last[1]
    return bool(tie and any(anchor.count for anchor in tie.anchors))


def follows_exclusion(chain: Chain) -> bool:
    tie = chain.last[1]
    return bool(tie and tie.link == "is")
