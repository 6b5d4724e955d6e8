"""The built-in parser: free English wording to a `Query`, with no model.

Words are split (`splitting`), mended (`spelling`) and grouped (`tokens`). `openings` brings a late
target forward, `requests` finds the verb, and `captions` does without one. `targets` tells a thing
from a place, which `nouns`, `things` and `places` then read. The words themselves are data: the
TOML files here, and the lexicon.
"""

import re
from collections.abc import Collection
from typing import get_args

from pydantic import ValidationError

from covey.language.lexicon import plain_name
from covey.language.parsing.chain import Attachment
from covey.language.parsing.limits import is_list, refuse_excess
from covey.language.parsing.omissions import refuse_omission
from covey.language.parsing.refusals import refuse_text, refuse_words
from covey.language.parsing.requests import Request, as_need
from covey.language.parsing.spelling import mend
from covey.language.parsing.splitting import split
from covey.language.parsing.tokens import tokenise
from covey.language.parsing.troubles import tells_of_trouble
from covey.language.query import Query, Refusal, Thing

__all__ = ["lists_things", "parse", "readings"]

# After a noun, the same words describe it: "the table where I left my keys".
_MISLAID = re.compile(
    r"^\s*(where (i|we) put|(please )?((go|head|drive|take me|show me|find)( back)?( to)? )?"
    r"(the (place|spot) )?where (i|we) (left|dropped|last (saw|had|put|left))) ",
    re.IGNORECASE,
)


def parse(sentence: str, names: Collection[str] = ()) -> Query | Refusal:
    """The likeliest meaning. `names` are more nouns, such as the labels of the known objects."""
    meanings = readings(sentence, names)
    return meanings if isinstance(meanings, Refusal) else meanings[0]


def readings(sentence: str, names: Collection[str] = ()) -> list[Query] | Refusal:
    """What the sentence can mean, the likeliest first.

    In "the cup on the table near the door" it is probably the table that is near the door, but it
    may be the cup.
    """
    if refusal := refuse_text(sentence):
        return refusal
    nouns = sorted(set(filter(None, map(plain_name, names))))
    words = mend(split(_MISLAID.sub("find ", sentence)), nouns)
    if refusal := refuse_words(words, nouns):
        return refusal
    tokens = tokenise(words, nouns)
    said = " ".join(sentence.encode(errors="replace").decode().split())
    if tells_of_trouble(words, tokens):
        return [as_need(said)]
    queries: list[Query] = []
    for attachment in get_args(Attachment):
        try:
            read = Request(said, tokens, attachment).read()
        except ValidationError:
            read = Refusal(reason="A number in that is out of range, or it has too many parts.")
        if isinstance(read, Refusal):
            if not queries:
                return read
        else:
            queries += read
    first = queries[0]
    if refusal := refuse_excess(tokens, first, is_need=_is_need(first)):
        return refusal
    if not _is_need(first) and (refusal := refuse_omission(first, words, tokens)):
        return refusal
    # If one were a description and the first not, a command with no answer would still get one.
    alike = (q for q in queries if _is_need(q) or q.is_description == first.is_description)
    return sorted(dict.fromkeys(alike), key=_is_need)


def lists_things(sentence: str) -> bool:
    """Whether it names several things and says no more, as "sofa, bed and a red chair" does."""
    return not refuse_text(sentence) and is_list(tokenise(mend(split(sentence), []), []))


def _is_need(query: Query) -> bool:
    return isinstance(query.target, Thing) and query.target.need is not None
