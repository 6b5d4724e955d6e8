"""Numbers and distances, in figures or in words: "half a metre", "3 ft 6 in"."""

import re
from collections.abc import Sequence

from covey.language.parsing.phrases import Token

_FOOT_M, _INCH_M = 0.3048, 0.0254
_UNITS_M = {
    name: metres
    for names, metres in {
        "m metre metres meter meters mtr mtrs": 1.0,
        "cm cms centimetre centimetres centimeter centimeters": 0.01,
        "mm millimetre millimetres millimeter millimeters": 0.001,
        "dm decimetre decimetres decimeter decimeters": 0.1,
        "km kilometre kilometres kilometer kilometers": 1000.0,
        "ft foot feet": _FOOT_M,
        "in inch inches": _INCH_M,
        "yd yds yard yards": 0.9144,
        "mile miles": 1609.344,
        "step steps pace paces": 0.75,
    }.items()
    for name in names.split()
}
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WHOLES = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), start=2)
}
_SCALES = {"hundred": 100, "thousand": 1000}
_PARTS = {"half": 2, "third": 3, "thirds": 3, "quarter": 4, "quarters": 4, "tenth": 10}
_ARTICLES = ("a", "an")

MEASURE_WORDS = frozenset({*_UNITS_M, *_WHOLES, *_SCALES, *_PARTS, "couple"})

# An amount, and the index of the word after it.
_Read = tuple[float, int] | None


def read_quantity(words: Sequence[str], at: int) -> tuple[Token, int] | None:
    """The distance, number or ordinal that starts at a word, and the index after it."""
    if words[at] == "point" and at and words[at - 1] in ("the", "a", "that", "some"):
        return None  # "the point one metre from the door"
    words = [*words[at : at + 16], *[""] * 8]
    if ordinal := re.fullmatch(r"(\d{1,6})(st|nd|rd|th)", words[0]):
        return Token("ordinal", ordinal[1], words[0]), at + 1
    if distance := _distance(words):
        metres, end = distance
        return Token("distance", text=" ".join(words[:end]), amount=round(metres, 6)), at + end
    if number := _cardinal(words, 0):
        amount, end = number
        return Token("number", text=" ".join(words[:end]), amount=amount), at + end
    return None


def _distance(words: Sequence[str]) -> _Read:
    if not (read := _amount(words)):
        return None
    amount, at = read
    unit = _UNITS_M.get(words[at])
    if unit is None or (words[at] == "in" and not _is_inches(words, at)):
        return None
    metres, at = amount * unit, at + 1
    after = at + (words[at] == "and")
    if after > at and (part := _fraction(words, after)) and not _unit_after(words, part[1]):
        return metres + part[0] * unit, part[1]
    finer = {_FOOT_M: _INCH_M, 1.0: 0.01}.get(unit)
    if finer and (rest := _cardinal(words, after)):
        if _UNITS_M.get(words[rest[1]]) == finer:
            is_link = words[rest[1] : rest[1] + 2] == ["in", "front"]
            return metres + rest[0] * finer, rest[1] + (not is_link)
        if after == at and not _unit_after(words, rest[1]):  # "one metre fifty"
            return metres + rest[0] * finer, rest[1]
    return metres, at


def _is_inches(words: Sequence[str], at: int) -> bool:
    """Tells "6 in from the wall" from "the one in the hall"."""
    is_followed = words[at + 1] in ("the", "a", "front", "it", "between")
    return words[at - 1] not in ("one", "third") and not is_followed


def _unit_after(words: Sequence[str], at: int) -> bool:
    return words[at + (words[at] in _ARTICLES)] in _UNITS_M and words[at] != "in"


def _amount(words: Sequence[str]) -> _Read:
    """What stands before a unit."""
    if part := _fraction(words, 0):
        at = part[1] + (words[part[1]] == "of")
        return part[0], at + (words[at] in _ARTICLES)
    if whole := _cardinal(words, 0):
        part = _fraction(words, whole[1] + (words[whole[1]] == "and"))
        return (whole[0] + part[0], part[1]) if part else whole
    at = int(words[0] in _ARTICLES)
    if words[at] in ("couple", "few"):
        return (2 if words[at] == "couple" else 3), at + 1 + (words[at + 1] == "of")
    return (1, 1) if at and words[1] != "in" else None


def _fraction(words: Sequence[str], at: int) -> _Read:
    if figures := re.fullmatch(r"(\d{1,3})/([1-9]\d{0,2})", words[at]):
        return int(figures[1]) / int(figures[2]), at + 1
    if words[at] in _PARTS:
        return 1 / _PARTS[words[at]], at + 1
    count = 1 if words[at] in _ARTICLES else _WHOLES.get(words[at])
    return (count / _PARTS[words[at + 1]], at + 2) if count and words[at + 1] in _PARTS else None


def _cardinal(words: Sequence[str], at: int) -> _Read:
    if re.fullmatch(r"\d{1,12}(\.\d+)?|\.\d+", words[at]):
        return float(words[at]), at + 1
    start, total = at, 0.0
    if words[at + 1] in _SCALES and (words[at] == "a" or words[at] in _WHOLES):
        total = _WHOLES.get(words[at], 1) * _SCALES[words[at + 1]]
        at += 2 + (words[at + 2] == "and" and words[at + 3] in _WHOLES)
    if words[at] in _WHOLES:
        tens, at = _WHOLES[words[at]], at + 1
        total += tens
        if tens >= 20 and _WHOLES.get(words[at], 10) < 10:
            total, at = total + _WHOLES[words[at]], at + 1
    if words[at] == "point" and words[at + 1] in _WHOLES:
        digits = [str(_WHOLES[words[at + 1]])]
        if words[at + 2] in _WHOLES:
            digits.append(str(_WHOLES[words[at + 2]]))
            digits[0] = digits[0][0]
        total, at = total + float("0." + "".join(digits)), at + 1 + len(digits)
    return (total, at) if at > start else None
