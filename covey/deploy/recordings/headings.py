"""Which of TUM's columns a heading names, in TUM's words or in others."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from covey.deploy.recordings.cells import splits, words

_MARK = re.compile(r"^\s*(#+|//+|%+)\s*")
_LABEL = re.compile(r"^([\w-]+ ){0,2}[\w-]+ ?[:=]\s+")  # as in "format: timestamp filename"
_UNIT = re.compile(r" ?[\[(](?![wxyz][\])])[^\[\](),;\t]{0,12}[\])]")
_TWO_WORDS = re.compile(r"\b(time(?= stamp)|file(?= name)) ")
# A name, as words with single spaces between them, and the column that it means.
_SYNONYMS = {
    r"(.*header ?)?(ts?|time|(time ?)?stamps?)( (s|secs?|seconds|ns))?": "timestamp",
    r"file ?(name|path)?|path|image": "filename",
    r"(?:[qro]|q .* |.*(?:quat|quaternion|ori|orientation|rot|rotation)) ?([wxyz])": r"q\1",
    r"(?:[tp]|[tp] .* |.*(?:pos|position|trans|translation|location)) ?([xyz])(?: m)?": r"t\1",
    r"([xyz]) (?:m|pos|position)": r"t\1",
}
_LONE_AXES = {"x": "tx", "y": "ty", "z": "tz", "w": "qw"}
_MAY_PUT_W_FIRST = re.compile(r"(?<![a-z])(q?w\W+\S*x\b|q?_?wxyz|q[\W_]?0|(q?w|scalar)\Wfirst)")
_MOST_NAMES_IN_PROSE = 4  # as in "time in s, x forward, y left, z up"
_LONGEST_HEADING = 10_000


@dataclass(frozen=True)
class Heading:
    width: int
    places: dict[str, int]  # of the columns that it leaves in no doubt
    is_vague: bool  # it has no known name, so it may be a line of units under the true heading


def read_heading(line: str, first_row: str, columns: Sequence[str]) -> Heading | None:
    """None if the line is only a title or a remark."""
    line = line[:_LONGEST_HEADING].lower()
    text = _TWO_WORDS.sub(r"\1", _UNIT.sub("", _LABEL.sub("", _MARK.sub("", line))))
    if text.count("\t") != first_row.count("\t"):
        text = re.sub(r"\t+", "\t", text)
    ways = _all_splits(text)
    names = max(ways, key=lambda names: len(set(_meanings(names)) & set(columns)))
    named = len(set(_meanings(names)) & set(columns))
    rows = {len(cells): cells for cells in reversed(_all_splits(first_row))}  # by their widths
    fits_row = any(len(way) in rows and len(way) >= len(columns) for way in ways)
    is_comment, has_axes = not words(line), "qw" in columns
    is_telling = (
        named == len(columns)
        or named > _MOST_NAMES_IN_PROSE
        or (fits_row and named >= (_MOST_NAMES_IN_PROSE if is_comment else 1))
        or (has_axes and _MAY_PUT_W_FIRST.search(line))
    )
    if not is_telling and not (has_axes and fits_row and not is_comment):
        return None
    # In "#,timestamp,filename", the mark heads a column only if that holds whole numbers.
    if is_comment and names[:1] == [""] and not rows.get(len(names), [""])[0].isdigit():
        names.pop(0)
    while names and not names[-1] and len(names) not in rows:
        names.pop()
    return Heading(len(names), _places(names, columns), is_vague=not is_telling)


def _all_splits(line: str) -> list[list[str]]:
    """With every empty cell kept."""
    return [way for way in splits(line, 1 + max(map(line.count, ";\t,"))) if len(way) > 1] or [[]]


def _places(names: list[str], columns: Sequence[str]) -> dict[str, int]:
    meanings, places = _meanings(names), {}
    for column in columns:
        among = names if column in names else meanings  # TUM's own name beats a synonym
        if among.count(column) == 1:
            places[column] = among.index(column)
    # A time or a file under an unknown name can be told by its place. An axis cannot.
    if all(place < len(columns) for place in places.values()):
        spare = [
            at for at, meaning in enumerate(meanings[: len(columns)]) if meaning not in columns
        ]
        unnamed = [each for each in ("timestamp", "filename") if each in {*columns} - {*meanings}]
        places.update(zip(unnamed, spare, strict=False))
    return places


def _meanings(names: list[str]) -> list[str]:
    meanings = [_meaning(name) for name in names]
    # Lone axes beside a w are the quaternion's, if that leaves others for the position.
    for axes in list("wxyz"), list("xyzw"):
        for at in range(len(meanings)):
            if meanings[at : at + 4] == axes and {"x", "tx"} & {
                *meanings[:at],
                *meanings[at + 4 :],
            }:
                meanings[at : at + 4] = [f"q{axis}" for axis in axes]
    return [_LONE_AXES.get(meaning, meaning) for meaning in meanings]


def _meaning(name: str) -> str:
    name = " ".join(re.findall(r"[^\W_]+", name[:100]))
    for synonym, column in _SYNONYMS.items():
        if match := re.fullmatch(synonym, name):
            return match.expand(column)
    return name
