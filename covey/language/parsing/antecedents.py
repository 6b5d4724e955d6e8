"""Finds what "it" or "the one" points back to: "there is a mop by the door, go to it"."""

from collections.abc import Sequence

from covey.language.parsing.chain import Attachment
from covey.language.parsing.nouns import read_noun_phrase
from covey.language.parsing.phrases import Token
from covey.language.parsing.targets import Found, read_details
from covey.language.parsing.tokens import COMMA, Cursor


def first_named(tokens: Sequence[Token], attachment: Attachment) -> Found | None:
    """The first thing that is named. In "I left my keys on the desk", it is the desk."""
    cursor, owned = Cursor(_subject_first(tokens)), None
    while not cursor.sees("end"):
        is_asked = cursor.at == 0 and cursor.peek().text == "what"
        head = None if cursor.sees("word") else read_noun_phrase(cursor)
        if head is None:
            cursor.next()
        elif head.is_known or is_asked:
            found = read_details(Cursor(cursor.tokens, cursor.at), head, attachment)
            if head.article != "my":
                return found
            owned = owned or found
    return owned


def _subject_first(tokens: Sequence[Token]) -> Sequence[Token]:
    """Turns "by the door there is a mop" round."""
    verb = next((at for at, token in enumerate(tokens) if token.kind == "is"), 0)
    is_inverted = verb and (tokens[0].kind == "link" or tokens[0].text.startswith("in "))
    return [*tokens[verb:], COMMA, *tokens[:verb]] if is_inverted else tokens
