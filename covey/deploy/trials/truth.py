"""The file of true positions: a table that a person with a tape measure fills in."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from covey.core.errors import InputError, suggest
from covey.core.files import MB, read_text
from covey.core.geometry import Point2
from covey.core.goals import Goal
from covey.core.text import file_stem, tidied

COLUMNS = "goal", "x", "y", "z", "size_x", "size_y", "size_z", "frame", "note"
ABSENT = "absent"

_LENGTHS = COLUMNS[1:7]
_OTHER_NAMES = {"goal_id": "goal", "notes": "note"}
_OF_A_PLACE = re.compile("size|width|depth|height|length|yaw|unit|origin|(^|_)[xyz]($|_)")
_METRES_PER = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254}
_UNIT = "|".join(_METRES_PER)
_HEADING = re.compile(rf"(?P<name>.*?)(?:_(?P<unit>{_UNIT}))?")
_LENGTH = re.compile(rf"(?P<number>[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?) ?(?P<unit>{_UNIT})?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_LARGEST_M = 10.0
_FARTHEST_M = 1e7
_LAST_LINE = "#\N{END OF PROOF}"  # a comment, unless an open quote has swallowed it
_EXAMPLE = "Write a table with the heading goal,x,y and a row for each thing, such as printer,4.1,3"


@dataclass(frozen=True)
class Row:
    where: str  # the file and the line
    goal: str
    at: Point2 | None  # of the thing's centre. None if it is absent
    z_m: float | None = None
    footprint_m: Point2 | None = None
    height_m: float | None = None
    frame: str = ""


def blank_row(goal: Goal, goals: Sequence[Goal]) -> list[str]:
    """By its words, unless they are another's too or a spreadsheet would not keep them as text."""
    is_own = sum(each.text.casefold() == goal.text.casefold() for each in goals) == 1
    if is_own and goal.text[0].isalpha():
        return [goal.text]
    cells = {"goal": file_stem(goal.id), "note": goal.title}
    return [cells.get(column, "") for column in COLUMNS]


def read_truth(path: Path) -> list[Row]:
    text = f"{read_text(path, 'truth file', MB)}\n{_LAST_LINE}"
    for delimiter in ",;\t|":
        lines = _lines(text, delimiter, path)
        for where, cells in lines:  # a title may come first
            if {"goal", "x", "y"} <= {_heading(cell)[0] for cell in cells}:
                units = _columns(cells, where)
                return [_row(cells, units, where) for where, cells in lines]
    raise InputError(f"{path} has no heading with the columns goal, x and y. {_EXAMPLE}.")


def _lines(text: str, delimiter: str, path: Path) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    first_line = 1  # of a row, since a cell in quotes may take several
    try:
        for row in reader:
            cells = [tidied(cell) for cell in row]
            if any(cells) and not cells[0].startswith("#"):
                yield f"{path}, line {first_line}", cells
            first_line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. {_EXAMPLE}.") from None


def _heading(cell: str) -> tuple[str, str]:
    """Its name and its unit: "Size X (cm)" is size_x in cm."""
    words = "_".join(re.findall(r"[^\W_]+", cell.casefold()))
    parts = _HEADING.fullmatch(words)
    assert parts
    return _OTHER_NAMES.get(parts["name"], parts["name"]), parts["unit"] or "m"


def _columns(cells: list[str], where: str) -> list[tuple[str, str]]:
    columns = [_heading(cell) for cell in cells]
    names = [name for name, _ in columns]
    for name, cell in zip(names, cells, strict=True):
        is_meant = _OF_A_PLACE.search(name) or get_close_matches(name, COLUMNS[:-1], cutoff=0.75)
        if is_meant and name not in COLUMNS:  # any other is the user's own
            raise InputError(
                f"{where}: the column {cell!r} is unknown. {suggest(name, COLUMNS)} If it does not "
                "matter, call it `note`."
            )
        if name in COLUMNS[:-1] and names.count(name) > 1:
            raise InputError(f"{where}: there are two columns {cell!r}. Remove one.")
    return columns


def _row(cells: list[str], columns: list[tuple[str, str]], where: str) -> Row:
    if cells[-1].endswith(_LAST_LINE):
        raise InputError(f'{where} has a " that is never closed. Close it, or remove it.')
    if any(cells[len(columns) :]):
        raise InputError(
            f"{where} has {len(cells)} values, and the heading has {len(columns)}. Write decimals "
            'with a point, as in 4.1, and put "quotes" round text that has a comma.'
        )
    given = {name: cell for (name, _), cell in zip(columns, cells, strict=False) if cell}
    if "goal" not in given:
        raise InputError(f"{where} names no goal. Give its words or its id in every row.")
    if given.get("x", "").casefold() == ABSENT:
        return Row(where, given["goal"], None)
    units = dict(columns)
    x, y, z, size_x, size_y, size_z = (
        _length_m(given[name], name, units[name], where) if name in given else None
        for name in _LENGTHS
    )
    if x is None or y is None:
        raise InputError(
            f"{where}: {given['goal']!r} needs both x and y. If there was no such thing, write "
            f"{ABSENT} for x."
        )
    if (size_x is None) != (size_y is None):
        raise InputError(f"{where}: give both size_x and size_y, or neither.")
    footprint_m = (size_x, size_y) if size_x and size_y else None
    return Row(where, given["goal"], (x, y), z, footprint_m, size_z, given.get("frame", ""))


def _length_m(cell: str, column: str, unit: str, where: str) -> float:
    plain = unicodedata.normalize("NFKC", cell).casefold().replace("\N{MINUS SIGN}", "-")
    if not (parts := _LENGTH.fullmatch(plain)):
        raise InputError(
            f"{where}: {column} cannot be {cell!r}. Write a length, such as 4.1 or 410 cm."
        )
    unit = parts["unit"] or unit
    if unit in ("cm", "mm") and _THOUSANDS.fullmatch(parts["number"]):
        raise InputError(
            f"{where}: {column} is {cell!r}, which may or may not mark thousands. Leave that out."
        )
    length_m = float(parts["number"].replace(",", ".")) * _METRES_PER[unit]
    if column.startswith("size") and length_m <= 0:
        raise InputError(f"{where}: {column} cannot be {cell!r}. Give a size above 0, or none.")
    if abs(length_m) > (_FARTHEST_M if column in ("x", "y") else _LARGEST_M):
        raise InputError(
            f"{where}: {column} is {length_m:g} m, which is too much. Lengths are in metres, "
            f"unless you give a unit, as in the heading `{column} (cm)`."
        )
    return length_m
