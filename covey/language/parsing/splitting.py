"""Splits a sentence into plain words, whatever its case, contractions and punctuation."""

import re
import unicodedata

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
        (r"\b([23])-d\b", r"\1d"),
        (r"\bt\.v\.?", "tv"),
        (r"\b(can'?t|cannot)\b", "can not"),
        (r"\bwon't\b", "will not"),
        (r"\bain'?t\b", "is not"),
        (r"\b(is|are|was|do|does|did|has|have|could|would|should|must)n'?t\b", r"\1 not"),
        (r"\b\w+'t\b", "not"),  # a misspelt one must not lose its "not"
        (r"\bat \w+ o'? ?clock\b", ""),
        (r"\blet'?s\b", "let us"),
        (r"\b(that|there|what|where|who|which|how|here)'?s\b", r"\1 is"),
        (r"\bit's\b|\bits(?= (a|an|the|not|next|near|on|in|by|too|so|got)\b)", "it is"),
        (r"\bis got\b", "has"),
        (r"\bi'?m\b", "i am"),
        (r"'re\b", " are"),
        (r"'ve\b", " have"),
        (r"'ll\b", " will"),
        (r"'d\b", " would"),
        (r"\b(?:to|too) (?=(met(er|re)s|feet|yards|inches)\b)", "two "),  # as speech is misheard
        (r"\bfor (?=(met(er|re)s|feet|yards|inches)\b)", "four "),
        (r"\bwanna\b", "want to"),
        (r"\bgotta\b", "have to"),
        (
            r"\b(?:to|on|at) ((?:the|my) (?:(?!to |the )\w+ ){0,2}\w+)'s (left|right|front|back)"
            r"(?:[ -]hand)?(?: side)?",
            r"to the \2 of \1",
        ),
        (r"'s\b|'", ""),
        (r"&", " and "),
        (r"(?<=\d)\+(?= [a-z])", " or more"),
        (
            r"\bin (?:the )?(first|second|third|\w+th|\d\w\w) (?:place|position)\b",
            r"\1",
        ),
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
