"""Groups words into tokens: the grammar's phrases, names of things, and quantities."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from covey.language.lexicon import THING_NAMES, plain_name
from covey.language.parsing.cursor import COMMA, END, Cursor
from covey.language.parsing.measures import read_quantity
from covey.language.parsing.phrases import PHRASES, Token
from covey.language.parsing.senses import in_context

_LONGEST_PHRASE = max(map(len, PHRASES))
_LONGEST_NAME = 5
_MARKS = {",": COMMA, ".": Token("stop", text=".")}
_LEXICON = {name.replace(" ", ""): name for name in sorted(THING_NAMES)}


def tokenise(words: Sequence[str], names: Collection[str]) -> list[Token]:
    """Fillers are left out. `names` are plain ones."""
    # With a "gas cylinder" about, "cylinder" is a noun too.
    heads = {head: head for name in names if (head := name.split()[-1]).isalpha() and head[2:]}
    known = heads | _LEXICON | {name.replace(" ", ""): name for name in sorted(names)}
    found = Cursor(list(_longest_matches(words, known, names)))
    tokens: list[Token] = []
    while not found.sees("end"):
        token = found.next()
        before = tokens[-1] if tokens else END
        if token.kind == "room" and token.text in names:
            token = Token("noun", token.text, token.text, is_name=True)
        tokens += in_context(token, before, found)
    return tokens


def _longest_matches(
    words: Sequence[str], known: Mapping[str, str], labels: Collection[str] = ()
) -> Iterator[Token]:
    # No phrase may end within a label, as "on the left" would in "on the left speaker".
    spans = [
        (start, end)
        for start in range(len(words))
        for name, end in _names_at(words, start, known)
        if name.value in labels
    ]
    at = 0
    while at < len(words):
        options = [(Token("word", words[at], words[at]), at + 1)]
        options += _names_at(words, at, known)
        name_ends = {end for _, end in options[1:]}
        if quantity := read_quantity(words, at):
            is_cut = any(end > quantity[1] for _, end in _names_at(words, quantity[1] - 1, known))
            options += (
                [] if is_cut and quantity[0].kind == "distance" else [quantity]
            )  # "a step stool"
        for end in range(at + 1, min(at + _LONGEST_PHRASE, len(words)) + 1):
            phrase = PHRASES.get(tuple(words[at:end]))
            if phrase and not any(at < first < end < last for first, last in spans):
                options.append((phrase, end))
        token, end = max(reversed(options), key=lambda option: option[1])
        if token.kind == "same":
            yield from _longest_matches(token.value.split(), known)
        else:
            yield _MARKS.get(token.text) or replace(token, is_name=end in name_ends)
        at = end


def _names_at(
    words: Sequence[str], at: int, known: Mapping[str, str]
) -> Iterator[tuple[Token, int]]:
    for end in range(at + 1, min(at + _LONGEST_NAME, len(words)) + 1):
        said = words[at:end]
        if said[-1] in _MARKS:
            return
        if said[-2:-1] == ["number"] and len(said) > 2:
            said = [*said[:-2], said[-1]]  # "rack number 2"
        name = known.get(plain_name(" ".join(said)).replace(" ", ""))
        # "Book shelf" is a bookshelf, but "cart on" is no carton.
        is_misjoined = name and name.count(" ") < len(said) - 1 and min(map(len, said)) < 3
        # With a "rack 2" about, "the rack 2 m from the door" is still any rack.
        quantity = read_quantity(words, end - 1) if name and len(said) > 1 else None
        is_measure = quantity and quantity[0].kind == "distance" and said[-1].isdigit()
        if name and not (is_misjoined or is_measure):
            yield Token("noun", name, " ".join(said)), end
