"""Rewrites sentences whose target comes late, so that a verb points at it."""

from collections.abc import Sequence
from dataclasses import replace

from covey.language.parsing.cursor import BOUNDARIES, Cursor
from covey.language.parsing.nouns import phrase_ahead, read_noun_phrase
from covey.language.parsing.phrases import Token, any_of, read_table

_GO = Token("verb", "go", "go to")
_SCENE = any_of(read_table("openings.toml")["scene"])


def straightened(tokens: Sequence[Token]) -> Sequence[Token]:
    if Cursor(tokens).sees("counting") and all(token.kind != "verb" for token in tokens):
        return [*tokens[1:], tokens[0]]  # "from left to right, the second chair"
    return _second_thought(tokens) or _marked(tokens) or _after_scene(tokens) or tokens


def presents_a_thing(tokens: Sequence[Token]) -> bool:
    """Whether it starts as "it is a desk" does."""
    cursor = Cursor(tokens)
    cursor.skip("aside", "and", "hedge", "comma")
    phrase = phrase_ahead(cursor, 2) if cursor.sees("it") and cursor.sees("is", ahead=1) else None
    return bool(phrase and phrase.is_known and phrase.article)


def _second_thought(tokens: Sequence[Token]) -> list[Token] | None:
    """Resolves "go to the sofa, no wait, the bed" and "not the red chair, the blue one"."""
    for at in reversed(range(len(tokens))):
        if tokens[at].kind == "correction":
            rest = Cursor(tokens, at + 1)
            rest.skip("comma", "stop", "verb", "to")
            phrase = phrase_ahead(rest)
            if phrase and phrase.is_known:
                return [_GO, *tokens[rest.at :]]
            noun = next((token for token in tokens[:at] if token.kind == "noun"), None)
            one = next((i for i in range(rest.at, len(tokens)) if tokens[i].kind == "one"), None)
            if phrase and phrase.stand_in == "one" and noun and one:  # "no wait, the red one"
                return [_GO, *tokens[rest.at : one], noun, *tokens[one + 1 :]]
    cursor = Cursor(tokens)
    if cursor.sees("not") and cursor.rest_of_clause():
        cursor.skip("comma", "stop", "and")
        if cursor.sees("article"):
            return [*tokens[: cursor.at], _GO, *tokens[cursor.at :]]
    return None


def _marked(tokens: Sequence[Token]) -> list[Token] | None:
    """For "the plant you want is tall" and "the chair at that desk is the one I mean"."""
    mark = next((at for at, token in enumerate(tokens) if token.value == "sought"), None)
    if mark is None:
        return None
    start = max((at + 1 for at in range(mark) if tokens[at].kind in BOUNDARIES), default=0)
    phrase = phrase_ahead(Cursor(tokens, start))
    if phrase and phrase.stand_in == "thing" and start < mark:  # "what I need is the plant"
        start, phrase = mark + 1, phrase_ahead(Cursor(tokens, mark + 1))
    return _pointed_at(tokens, start) if _can_be_target(tokens, start) else None


def _after_scene(tokens: Sequence[Token]) -> list[Token] | None:
    """For "facing the sofa, it is the left cushion" and "of the desks, the white one"."""
    if not _SCENE.match(" ".join(token.text for token in tokens)):
        return None
    cursor = Cursor(tokens)
    while not (cursor.sees(*BOUNDARIES) or cursor.next().kind in ("noun", "room")):
        pass
    if not cursor.sees("article", "it"):
        cursor.rest_of_clause()
    cursor.skip("comma", "stop")
    cursor.skip("it", "is")
    if cursor.sees("verb"):
        return [*_as_context(tokens[: cursor.at]), *tokens[cursor.at :]]
    return _pointed_at(tokens, cursor.at) if _can_be_target(tokens, cursor.at) else None


def _can_be_target(tokens: Sequence[Token], at: int) -> bool:
    phrase = read_noun_phrase(Cursor(tokens, at))
    if phrase is None or phrase.article == "my":
        return False
    return phrase.is_known or (phrase.stand_in == "one" and any(t.is_name for t in tokens[:at]))


def _pointed_at(tokens: Sequence[Token], at: int) -> list[Token]:
    return [*_as_context(tokens[:at]), _GO, *tokens[at:]]


def _as_context(tokens: Sequence[Token]) -> list[Token]:
    """They still name things that "it" may point back to, but no longer ask for any."""
    return [
        replace(token, kind="aside")
        if token.kind == "verb" or (at == 0 and token.kind in ("link", "from"))
        else token
        for at, token in enumerate(tokens)
    ]
