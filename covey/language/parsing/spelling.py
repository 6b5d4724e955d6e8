"""Splits a sentence into plain words, and mends small typos in them."""

import re
import unicodedata
from collections.abc import Collection
from functools import cache, lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA
from spellchecker import SpellChecker

from covey.language.lexicon import LOOKS, THING_NAMES, singular
from covey.language.parsing.measures import MEASURE_WORDS
from covey.language.parsing.phrases import PHRASES

_THING_WORDS = frozenset(word for name in THING_NAMES for word in name.split())
_KNOWN = _THING_WORDS | MEASURE_WORDS | {word for phrase in PHRASES for word in phrase}
_BEFORE_NOUNS = frozenset({"the", "a", "an", "my", *LOOKS})
_RARE_COUNT = 1000  # in the dictionary's corpus; "char" has 410, and "desks" 1,495
_LONGEST_WORD = 24

_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(\d) ?'(?: ?(\d+) ?(?:\"|'')?)", r"\1 ft \2 inches "),
        (r"(\d)(\"|'')", r"\1 inches "),
        (r"(\d)'(?!s)", r"\1 ft "),
        (r"(\d),(\d{3})\b", r"\1\2"),
        (r"(\d),(\d)", r"\1.\2"),
        (r"\b(ft|cm|yd|approx|in(?<=\d in))\.", r"\1"),
        (r"\b(\d+ ?m)\.(?= (to|in|from|left|right|behind|above)\b)", r"\1"),
        (r"\bt\.v\.?", "tv"),
        (r"\b(can'?t|cannot)\b", "can not"),
        (r"\bwon't\b", "will not"),
        (r"\bain'?t\b", "is not"),
        (r"\b(is|are|was|do|does|did|has|have|could|would|should|must)n'?t\b", r"\1 not"),
        (r"\blet'?s\b", "let us"),
        (r"\b(that|there|what|where|who|which|how|here)'?s\b", r"\1 is"),
        (r"\bit's\b|\bits(?= (a|an|the|not|next|near|on|in|by|too|so|got)\b)", "it is"),
        (r"\bis got\b", "has"),
        (r"\bi'?m\b", "i am"),
        (r"'re\b", " are"),
        (r"'ve\b", " have"),
        (r"'ll\b", " will"),
        (r"'d\b", " would"),
        (r"\bwanna\b", "want to"),
        (r"\bgotta\b", "have to"),
        (
            r"\b(?:to|on|at) ((?:the|my) (?:(?!to |the )\w+ ){0,2}\w+)'s (left|right|front|back)"
            r"(?:[ -]hand)?(?: side)?",
            r"to the \2 of \1",
        ),
        (r"'s\b|'", ""),
        (r"&", " and "),
        (r"\s-+\s|--+|\.\.+|[():\u2013\u2014]", ","),
        (r"[!?;\n]", "."),
    )
]
_WORD = re.compile(r"\d+(?:st|nd|rd|th|d)\b|\d+/\d+|\d+(?:\.\d+)?|(?<!\w)\.\d+|[^\W\d_]+|[,.]")


def split(sentence: str) -> list[str]:
    """Words in lower case with no accents or contractions, numbers, commas and full stops."""
    text = re.sub("([¼-¾⅓⅔])", r" \1", sentence)
    text = unicodedata.normalize("NFKD", text).casefold()
    text = "".join(c for c in text if unicodedata.category(c) not in ("Mn", "Cf"))
    text = text.translate(str.maketrans("\u2018\u2019\u2032`\u201c\u201d\u2044", "''''\"\"/"))
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return _WORD.findall(text)


def mend(words: list[str], names: Collection[str]) -> list[str]:
    """Of equally near words, one of `names` is preferred."""
    present = frozenset(word for name in names for word in name.split())
    mended: list[str] = []
    for word in words:
        expects_noun = bool(mended) and mended[-1] in _BEFORE_NOUNS
        mended += _mend(word, present, expects_noun).split()
    return mended


def is_english(word: str) -> bool:
    return word in _KNOWN or _dictionary()[word] > 0


def could_be_noun(word: str) -> bool:
    """Whether it has a plural, as "handle" does and "promptly" does not."""
    if word.endswith(("ing", "ed", "ly")) or not word.isalpha():
        return False
    plurals = (word + "s", word + "es", word[:-1] + "ies")
    return singular(word) != word or not is_english(word) or any(map(is_english, plurals))


@cache
def _dictionary() -> SpellChecker:
    return SpellChecker(distance=1)


@lru_cache(maxsize=4096)
def _mend(word: str, present: frozenset[str], expects_noun: bool) -> str:
    nouns = present | _THING_WORDS
    if word in _KNOWN or word in present or singular(word) in nouns:
        return word
    if not word.isalpha() or not 2 <= len(word) <= _LONGEST_WORD:
        return word
    if count := _dictionary()[word]:
        # A real word is a slip only if it nearly spells a thing that is here: "the widow".
        slips = (
            near
            for near, _ in _near(
                word, present | (LOOKS.keys() if count < _RARE_COUNT else set()), 1
            )
            if len(near) > len(word) or sorted(near) == sorted(word) or count < _RARE_COUNT
        )
        return min(slips, default=word) if expects_noun and len(word) > 2 else word

    def doubt(candidate: tuple[str, int]) -> tuple[int | str, ...]:
        near, edits = candidate
        is_noun = singular(near) in nouns or near in LOOKS
        return (
            edits,
            sorted(near) != sorted(word),
            is_noun != expects_noun,
            singular(near) not in present,
            near[0] != word[0],
            len(word) - len(near),  # letters are dropped more often than added
            -_dictionary()[near],
            near,
        )

    plurals = {noun + "s" for noun in nouns} if word.endswith("s") else set()
    candidates = _near(word, _KNOWN | present | plurals, 1 if len(word) < 7 else 2)
    candidates += _near(word, present, 2) if len(word) == 6 else []
    best, edits = min(candidates, key=doubt, default=(word, 3))
    return best if edits == 1 else _parted(word, nouns) or best


def _near(word: str, among: Collection[str], edits: int) -> list[tuple[str, int]]:
    found = process.extract(word, list(among), scorer=OSA.distance, score_cutoff=edits, limit=None)
    return [(near, int(distance)) for near, distance, _ in found]


def _parted(word: str, nouns: Collection[str]) -> str | None:
    """Two words that were run together: "tothe", "redchair"."""
    halves = ((word[:cut], word[cut:]) for cut in range(2, len(word) - 1))
    known = (pair for pair in halves if all(w in _KNOWN or singular(w) in nouns for w in pair))
    return next(map(" ".join, known), None)
