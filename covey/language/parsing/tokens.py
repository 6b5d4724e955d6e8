"""Groups words into tokens: the grammar's phrases, names of things, and quantities."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from covey.language.lexicon import THING_NAMES, plain_name, singular
from covey.language.parsing.measures import read_quantity
from covey.language.parsing.phrases import PHRASES, Kind, Token

END = Token("end")
COMMA = Token("comma", text=",")
BOUNDARIES: tuple[Kind, ...] = ("comma", "stop", "end")

_LONGEST_PHRASE = max(map(len, PHRASES))
_LONGEST_NAME = 5
_MARKS = {",": COMMA, ".": Token("stop", text=".")}
# "A chair with a metal frame" is a metal chair.
_WHOLE_PARTS = ("top", "frame", "finish", "upholstery", "surface")
_LEXICON = {name.replace(" ", ""): name for name in sorted(THING_NAMES)}


@dataclass
class Cursor:
    tokens: Sequence[Token]
    at: int = 0

    def peek(self, ahead: int = 0) -> Token:
        at = self.at + ahead
        return self.tokens[at] if 0 <= at < len(self.tokens) else END

    def sees(self, *kinds: Kind, ahead: int = 0) -> bool:
        return self.peek(ahead).kind in kinds

    def next(self) -> Token:
        self.at += 1
        return self.peek(-1)

    def take(self, *kinds: Kind) -> Token | None:
        return self.next() if self.sees(*kinds) else None

    def skip(self, *kinds: Kind) -> None:
        while self.take(*kinds):
            pass

    def rest_of_clause(self) -> list[Token]:
        start = self.at
        while not self.sees(*BOUNDARIES):
            self.at += 1
        return list(self.tokens[start : self.at])


def tokenise(words: Sequence[str], names: Collection[str]) -> list[Token]:
    """Fillers are left out. `names` are plain ones."""
    known = _LEXICON | {name.replace(" ", ""): name for name in sorted(names)}
    found = Cursor(list(_longest_matches(words, known)))
    tokens: list[Token] = []
    while not found.sees("end"):
        token = found.next()
        before = tokens[-1] if tokens else END
        if token.kind == "room" and token.text in names:
            token = Token("noun", token.text, token.text, is_name=True)
        token = _in_context(token, before, found)
        is_stray_mark = token.kind == "comma" and before.kind in BOUNDARIES
        if token.kind != "filler" and not is_stray_mark:
            tokens.append(token)
    return tokens


def _longest_matches(words: Sequence[str], known: Mapping[str, str]) -> Iterator[Token]:
    at = 0
    while at < len(words):
        options = [(Token("word", words[at], words[at]), at + 1)]
        options += _names_at(words, at, known)
        name_ends = {end for _, end in options[1:]}
        options += filter(None, [read_quantity(words, at)])
        for end in range(at + 1, min(at + _LONGEST_PHRASE, len(words)) + 1):
            if phrase := PHRASES.get(tuple(words[at:end])):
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
        if name := known.get(plain_name(" ".join(said)).replace(" ", "")):
            yield Token("noun", name, " ".join(said)), end


def _in_context(token: Token, before: Token, after: Cursor) -> Token:
    """Settles the words that have several uses."""
    follows_article = before.kind in ("article", "look") and before.value != "no"
    is_one_word = " " not in token.text
    if token.kind in ("verb", "aside", "filler") and is_one_word and follows_article:
        if token.is_name and (token.kind != "filler" or not after.sees("noun", "look")):
            return replace(token, kind="noun", value=singular(token.text))  # "the can"
        if token.kind == "verb" and before.kind == "article" and before.value != "my":
            return replace(token, kind="word", value=token.text)  # "the stand"
    if token.text in ("stand", "set") and _ends_compound(token, before, after):
        return replace(token, kind="word", value=token.text)
    if token.text in _WHOLE_PARTS and before.kind == "look" and not after.sees("noun"):
        return replace(token, kind="filler")
    if token.text == "robot" and before.kind in ("noun", "comma") and after.sees(*BOUNDARIES):
        return replace(token, kind="filler")
    if token.text == "closet" and before.kind in ("noun", "is", "one") and after.sees("to"):
        return Token("pick", "nearest")
    if token.text == "other":
        goes_on = after.sees("number", "noun", "look", "one", "word")
        return Token("filler" if goes_on else "one")
    if token.text == "right" and before.kind not in ("article", "distance"):
        stresses = after.sees("link", "to", "toward", "it", "me") or after.peek().text == "up to"
        if stresses or (before.kind in BOUNDARIES and after.sees("comma", "verb")):
            return replace(token, kind="filler")  # "right next to"
    if token.kind in ("link", "aside") and after.sees("distance"):
        if token.text in ("over", "under"):
            return Token("bound", "more than" if token.text == "over" else "fewer than")
        if token.text in ("around", "at", "by", "for"):
            return replace(token, kind="filler")
    if token.text in ("away", "out", "off", "apart") and before.kind == "distance":
        return token if token.kind == "from" else replace(token, kind="filler")
    if token.text == "that" and before.kind in ("verb", "to", "link", "of", "from", "not", "has"):
        return (
            Token("article", "the", "that")
            if after.sees("noun", "look", "word", "vague")
            else token
        )
    if token.text == "that one" and not after.sees(*BOUNDARIES):
        return Token("one")
    if token.text == "one" and not _counts(before, after):
        return Token("one", text="one")
    return token


def _ends_compound(token: Token, before: Token, after: Cursor) -> bool:
    """Tells "the music stand" from "go and stand", and "the tea set" from "the cup set on it"."""
    is_verb = after.sees("link", "distance") and (token.text == "set" or before.kind == "word")
    return before.kind in ("noun", "word") and not is_verb


def _counts(before: Token, after: Cursor) -> bool:
    """Tells "with one cup" from "the red one"."""
    if before.kind == "article":
        return after.sees("noun")
    is_described = before.kind in ("look", "pick", "side", "ordinal", "word")
    return after.sees("noun", "look", "word", "bound") and not is_described
