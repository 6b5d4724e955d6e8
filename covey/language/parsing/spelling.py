"""Mends small typos, and leaves alone the real words that the grammar does not know."""

from collections.abc import Collection, Sequence
from functools import cache, lru_cache

from rapidfuzz import process
from rapidfuzz.distance import OSA
from spellchecker import SpellChecker

from covey.language.lexicon import LOOKS, THING_NAMES, singular
from covey.language.parsing.measures import MEASURE_WORDS
from covey.language.parsing.phrases import PHRASES

_THING_WORDS = frozenset(word for name in THING_NAMES for word in name.split())
_KNOWN = _THING_WORDS | MEASURE_WORDS | {word for phrase in PHRASES for word in phrase}
# Every two and three words that follow each other in a known phrase or name.
_RUNS = frozenset(
    phrase[at : at + length]
    for phrase in (*PHRASES, *(tuple(name.split()) for name in THING_NAMES))
    for length in (2, 3)
    for at in range(len(phrase) - length + 1)
)
_IN_NOUN_PHRASES = MEASURE_WORDS | {
    word
    for phrase, token in PHRASES.items()
    if token.kind not in ("verb", "filler", "aside", "hedge", "word", "same", "is", "forbid")
    for word in phrase
}
_BEFORE_NOUNS = frozenset({"the", "a", "an", "my", *LOOKS})
# Counts in the dictionary, where "bock" has 50, "char" 410, "desks" 1,495, "went" 974,420.
_OBSCURE_COUNT, _RARE_COUNT, _COMMON_COUNT = 100, 1000, 400_000
_LONGEST_WORD = 24


def mend(words: Sequence[str], names: Collection[str]) -> list[str]:
    """Of equally near words, those of `names` are preferred."""
    _dictionary()  # so that the first sentence waits for it, and no later one
    present = frozenset(word for name in names for word in name.split())
    mended = [""]
    for word, following in zip(words, [*words[1:], ""], strict=False):
        mended += _mend(mended[-1], word, following, present).split()
    return mended[1:]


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
def _mend(before: str, word: str, after: str, present: frozenset[str]) -> str:
    if word in _KNOWN or _is_noun(word, present):
        return word
    if not word.isalpha() or not 2 <= len(word) <= _LONGEST_WORD:
        return word
    count, expects_noun = _dictionary()[word], before in _BEFORE_NOUNS
    nouns = present | _THING_WORDS
    plurals = set(map(_plural, nouns)) if word.endswith("s") else set()
    edits = dict(_near(word, _KNOWN | present | plurals, 1 if len(word) < 7 or count else 2))
    if len(word) == 6 and not count:
        edits |= _near(word, present, 2)
    if len(word) == 2 and before:  # one letter is too little to go by
        edits = {near: n for near, n in edits.items() if set(word) <= set(near)}

    def is_slip(near: str) -> bool:
        """Whether a real word was meant as this one: "in font of", "the widow"."""
        if count > _COMMON_COUNT:
            return False
        if (before, near, after) in _RUNS or (count < _OBSCURE_COUNT and not expects_noun):
            return True
        if count < _RARE_COUNT and expects_noun:
            # But a trowel is no towel, and "the pew" is not "the new".
            is_look = near in LOOKS and (_is_noun(after, present) or after in LOOKS)
            if is_look or (near in present and not could_be_noun(word)):
                return True
        is_dropped = len(near) > len(word) > 2 and near[0] == word[0]
        is_typo = is_dropped or sorted(near) == sorted(word)
        return (expects_noun or (before, near) in _RUNS) and near in present and is_typo

    def likelihood(near: str) -> tuple[int, float, int, str]:
        points = (
            4 * ((before, near, after) in _RUNS)
            + 2 * ((before, near) in _RUNS or (near, after) in _RUNS)
            + 3 * (singular(near) in present)
            + 2 * (expects_noun and (_is_noun(near, present) or near in LOOKS))
            + 3 * (set(near) == set(word))  # letters swapped or doubled
            + (near[0] == word[0])
            + (len(near) - len(word)) / 2  # letters are dropped more often than added
        )
        return -edits[near], points, _dictionary()[near], near

    if expects_noun or not (before or after):  # "the dewar" is not "the dear"
        edits = {near: n for near, n in edits.items() if _fits_after_article(near, present)}
    best = max(filter(is_slip, edits) if count else edits, key=likelihood, default=word)
    return best if count or edits.get(best) == 1 else _parted(word, present) or best


def _is_noun(word: str, present: Collection[str]) -> bool:
    return word in present or singular(word) in present or singular(word) in _THING_WORDS


def _fits_after_article(word: str, present: Collection[str]) -> bool:
    return _is_noun(word, present) or word in _IN_NOUN_PHRASES


def _plural(noun: str) -> str:
    return noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")


def _near(word: str, among: Collection[str], edits: int) -> list[tuple[str, int]]:
    found = process.extract(word, list(among), scorer=OSA.distance, score_cutoff=edits, limit=None)
    return [(near, int(distance)) for near, distance, _ in found]


def _parted(word: str, present: Collection[str]) -> str | None:
    """Two words that were run together: "tothe", "redchair"."""
    halves = ((word[:cut], word[cut:]) for cut in range(2, len(word) - 1))
    known = (pair for pair in halves if all(w in _KNOWN or _is_noun(w, present) for w in pair))
    return next(map(" ".join, known), None)
