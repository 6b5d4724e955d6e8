"""Text files of rows, as data sets, scripts and spreadsheets write them."""

import re
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from covey.core.arrays import Floats
from covey.core.errors import InputError
from covey.core.files import read_text
from covey.deploy.recordings.cells import is_image, is_number, number_in, splits, words
from covey.deploy.recordings.headings import read_heading

_MOST_LINES = 1_000_000
_MOST_LINES_UNDER_HEADING = 100  # of remarks, before the first row
_MAX_MATRIX_BYTES = 16 * 1024


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    fields: list[str]

    def error(self, cause_and_remedy: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {cause_and_remedy}")

    def number(self, column: int) -> float:
        if (value := number_in(self.fields[column])) is None:
            raise self.error(f"{self.fields[column][:40]!r} is not a number. Correct the line.")
        return value

    def numbers(self) -> list[float]:
        return [self.number(column) for column in range(len(self.fields))]


@dataclass(frozen=True)
class _Line:
    path: Path
    number: int
    text: str

    def row(self, fields: list[str]) -> Row:
        return Row(self.path, self.number, fields)

    def error(self, cause_and_remedy: str) -> InputError:
        return self.row([]).error(cause_and_remedy)


@dataclass(frozen=True)
class _Layout:
    """Where a row has each column."""

    places: dict[str, int]
    named: int  # how many columns the heading names
    width: int | None = None  # how many cells rows have, once the first has shown it

    def read(self, line: _Line) -> Row:
        cells = self.cells(line.text) or next(filter(self._fits, self._splits(line.text)), None)
        if cells is None:
            raise line.error(self._misfit(line.text))
        for column, place in self.places.items():
            if not cells[place]:
                raise line.error(f"its {column} is empty. Fill it in, or remove the line.")
        return line.row([cells[place] for place in self.places.values()])

    def cells(self, text: str) -> list[str] | None:
        """By the first separator that puts a value of the right kind in each column."""
        return next(
            (way for way in self._splits(text) if self._fits(way) and self._suits(way)), None
        )

    def _splits(self, text: str) -> Iterable[list[str]]:
        return splits(text, self.width or self.named)

    def _fits(self, cells: list[str]) -> bool:
        count = len(self.places)
        if len(cells) >= self.named and not any(cells[self.named :]):
            return True
        # Only other columns that come last can vary in number and leave ours in their places.
        if max(self.places.values()) >= count or len(cells) < count:
            return False
        has_grown = self.width and len(cells) > self.width and is_number(cells[self.width])
        return not has_grown and not any(map(is_image, cells[count:]))

    def _suits(self, cells: list[str]) -> bool:
        values = {column: cells[place] for column, place in self.places.items()}
        filename = values.pop("filename", None)
        if filename and not is_image(filename) and any(map(is_image, cells)):
            return False
        return any(values.values()) and all(map(is_number, filter(None, values.values())))

    def _misfit(self, text: str) -> str:
        found = len(next((way for way in self._splits(text) if len(way) > 1), [text]))
        if self.named > len(self.places):
            return (
                f"it has {found} values, but the heading names {self.named}. "
                "Give each column one name and one value, with commas between them."
            )
        hint = ", or name every column in a heading." if found > self.named else ""
        form = " ".join(sorted(self.places, key=self.places.__getitem__))
        return f"it has {found} values, not {self.named}. Write each line as: {form}{hint}"


def read_table(path: Path, what: str, columns: Sequence[str]) -> list[Row]:
    """Rows of TUM's `columns`. A heading may give the rows below it another order.

    Other columns are passed over, if they come last or a heading tells which they are.
    """
    texts = read_text(path, what).split("\n")
    if len(texts) > _MOST_LINES:
        raise InputError(f"The {what} {path} has over {_MOST_LINES:,} lines. Give a part of it.")
    rows: list[Row] = []
    remarks: deque[_Line] = deque(maxlen=_MOST_LINES_UNDER_HEADING)
    layout = _Layout({column: place for place, column in enumerate(columns)}, len(columns))
    for number, text in enumerate(texts, start=1):
        line = _Line(path, number, text)
        if not words(text) or (not rows and _is_title(text, columns)):
            remarks.extend([line] if text.strip() else [])
            continue
        if remarks:
            layout = _layout_under(remarks, line, columns) or layout
            remarks.clear()
        if layout.width is None:
            layout = replace(layout, width=max(layout.named, len(layout.cells(text) or ())))
        rows.append(layout.read(line))
    if not rows:
        raise InputError(f"The {what} {path} has no rows. Write each line as: {' '.join(columns)}")
    if layout.width != layout.named and _look_numbered(rows):
        raise rows[0].error(
            "its first value may be a row's number, not a time. Name every column in a heading."
        )
    return rows


def read_numbers(path: Path, what: str, per_row: int) -> Floats:
    """All the numbers of a matrix, row by row. `per_row` only tells decimal commas from others."""
    numbers = []
    text = re.sub(r"[][]", " ", read_text(path, what, _MAX_MATRIX_BYTES))
    for number, line in enumerate(text.split("\n"), start=1):
        ways = ([cell for cell in way if cell] for way in splits(line))
        fields = next((way for way in ways if len(way) == per_row), words(line))
        numbers += Row(path, number, fields).numbers()
    return np.array(numbers)


def _layout_under(remarks: Sequence[_Line], row: _Line, columns: Sequence[str]) -> _Layout | None:
    """By the nearest of `remarks` that is a heading, if one is."""
    headings = [(each, read_heading(each.text, row.text, columns)) for each in reversed(remarks)]
    found = [(line, heading) for line, heading in headings if heading]
    if not found:
        return None
    line, heading = min(found, key=lambda pair: pair[1].is_vague)
    if unclear := [column for column in columns if column not in heading.places]:
        raise line.error(
            f"it does not say which column is {', '.join(unclear)}. "
            f"Head the columns with these names, in the rows' order: {' '.join(columns)}"
        )
    as_told = _Layout({column: heading.places[column] for column in columns}, heading.width)
    if as_told.cells(row.text):
        return as_told
    # A sentence has more words than the rows have columns, and may still give their order.
    for order in sorted(columns, key=heading.places.__getitem__), columns:
        layout = _Layout({column: order.index(column) for column in columns}, len(columns))
        if len(layout.cells(row.text) or ()) == len(columns):
            return layout
    return as_told


def _is_title(text: str, columns: Sequence[str]) -> bool:
    values, with_comment = words(text), words(text.replace("#", ""))
    if len(values) >= len(columns) and values == [str(n) for n in range(len(values))]:
        return True  # as pandas heads columns that have no names
    return not (
        re.match(r"[-+.]?\d", values[0])
        or is_number(values[-1])
        or any(map(is_image, with_comment))
        or sum(map(is_number, with_comment)) >= len(columns)
    )


def _look_numbered(rows: list[Row]) -> bool:
    """Whether the first column counts the rows and the second rises as time does."""
    if len(rows) < 2 or not all(
        row.fields[0].isdigit() and is_number(row.fields[1]) for row in rows
    ):
        return False
    return all(
        b.number(0) == a.number(0) + 1 and b.number(1) > a.number(1) for a, b in pairwise(rows)
    )
