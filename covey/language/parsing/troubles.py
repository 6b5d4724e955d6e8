"""Recognises a statement of what is wrong, whose subject is therefore no place to go."""

import re
from collections.abc import Sequence

from covey.language.parsing.phrases import Token

_SUBJECT = r"((the|a|an|this|that|these|those|my|our|his|her) (\w+ ){1,4}|[a-z]+ )"
_TROUBLE = re.compile(
    r"(much |far |way )?too \w+$"
    rf"|{_SUBJECT}(?P<hopeless>(can|will) not|(has come|have come|came) (off|loose|apart|undone)"
    r"|(is|are) (much |far |way |a bit )?too)\b"
    rf"|{_SUBJECT}(needs|wants|keeps \w+ing|(has|have|need) to|must|should)\b"
    r"(?! (to )?(be|have) "  # "the chair must be red" describes it
    r"(?!(?!located|placed|positioned|situated|colou?red|painted)\w{3,}ed\b|kept\b))"
)
# With one of these it is an order after all, or a description of what to go to.
_ORDER = re.compile(
    r"\b(you|your|robots?|team|drone|rover|i|we|find|found|one|which|who|where|\w+ that (can|will"
    r"|is|are|has|have|needs|keeps|came)|check\w*|inspect\w*|look\w*|visit\w*)\b|[,.] \w"
)
_MOTION = re.compile(
    r"\b(go|head|move|drive|come|get|reach|navigate|approach|return|wait|stand|stay|stop|park)\b"
)


def tells_of_trouble(words: Sequence[str], tokens: Sequence[Token]) -> bool:
    """As "the top shelf is too high" and "the plant needs water" do."""
    text = " ".join(words).rstrip(" .")
    trouble = _TROUBLE.match(text)
    if trouble is None or not tokens or _ORDER.search(text):
        return False
    if tokens[0].kind in ("verb", "it") or any(token.kind == "distance" for token in tokens):
        return False
    return bool(trouble["hopeless"]) or not _MOTION.search(text)
