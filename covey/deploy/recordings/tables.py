"""Text files of rows, as data sets, scripts and spreadsheets write them."""

import csv
import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from covey.core.arrays import Floats
from covey.core.errors import InputError
from covey.core.files import read_text

# Programs built on Windows print values that are not finite as -1.#INF, 1.#QNAN or -nan(ind).
_WINDOWS_NAN = re.compile(r"[-+]?(1\.#[a-z]+\d*|nan\(\w*\))", re.IGNORECASE)
_COMMENT = re.compile(r"(^|[\s,;])(#|//|%\s).*")
_IMAGE = re.compile(r"\.(png|jpe?g)$", re.IGNORECASE)
# The path may have spaces, unless one follows a timestamp or the name of an image.
_TIME_AND_IMAGE = re.compile(
    r"([\d.]+)\s+(?![\d\s]*\.\d+\s)((?:(?!\.png |\.jpe?g ).)+\.(?:png|jpe?g))", re.IGNORECASE
)
_MOST_LINES = 1_000_000
_MAX_MATRIX_BYTES = 16 * 1024
_FEWEST_KNOWN_NAMES = 4  # a quaternion's


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    fields: list[str]

    def error(self, cause_and_remedy: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {cause_and_remedy}")

    def number(self, column: int) -> float:
        if (value := _number(self.fields[column])) is None:
            raise self.error(f"{self.fields[column][:40]!r} is not a number. Correct the line.")
        return value

    def numbers(self) -> list[float]:
        return [self.number(column) for column in range(len(self.fields))]


def read_table(path: Path, what: str, columns: Sequence[str]) -> list[Row]:
    """Rows of `columns`, of which the first is a number. A header may give them another order.

    Other columns are passed over, if they come last or a header tells which they are.
    """
    lines = read_text(path, what).split("\n")
    if len(lines) > _MOST_LINES:
        raise InputError(f"The {what} {path} has over {_MOST_LINES:,} lines. Give a part of it.")
    rows: list[Row] = []
    count, form = len(columns), f"Write each line as: {' '.join(columns)}"
    orders = {count: list(range(count))}  # by the number of values in a row
    for line, text in enumerate(lines, start=1):
        if not rows and (named := _orders_in(text, columns)):
            orders |= named
            continue
        fields = _fields(text, orders)
        if not fields or (not rows and _is_title(fields)):
            continue
        if not rows and len(fields) > count and not any(map(_IMAGE.search, fields[count:])):
            orders.setdefault(len(fields), orders[count])
        if len(fields) not in orders:
            hint = ", or name every column in a heading." if len(fields) > count else ""
            raise Row(path, line, fields).error(
                f"it has {len(fields)} values, not {count}. {form}{hint}"
            )
        rows.append(Row(path, line, [fields[column] for column in orders[len(fields)]]))
    if not rows:
        raise InputError(f"The {what} {path} has no rows. {form}")
    return rows


def read_numbers(path: Path, what: str, per_row: int) -> Floats:
    """All the numbers of a matrix, row by row. `per_row` only tells decimal commas from others."""
    lines = enumerate(read_text(path, what, _MAX_MATRIX_BYTES).split("\n"), start=1)
    rows = [Row(path, line, _split(re.sub(r"[][]", " ", text), per_row)) for line, text in lines]
    return np.array([value for row in rows for value in row.numbers()])


def _orders_in(header: str, columns: Sequence[str]) -> dict[int, list[int]]:
    """Where each column is, in a row of just those and in one of all that it names."""
    without_units = re.sub(r"\[\w*\]|\(\w*\)|[_.]", "", header.lower())
    names, orders = re.findall(r"\w+", without_units), {}
    if order := _order_among(names[: len(columns)], columns):
        orders[len(columns)] = order
    if header.startswith(","):  # pandas numbers the rows in a column with no name
        names.insert(0, "")
    if all(names.count(column) == 1 for column in columns):
        order = [names.index(column) for column in columns]
    return orders | {len(names): order} if order else orders


def _order_among(names: list[str], columns: Sequence[str]) -> list[int] | None:
    """Columns that go by other names keep their order among the rest."""
    known = [column for column in columns if names.count(column) == 1]
    if len(names) != len(columns) or len(known) < min(len(columns), _FEWEST_KNOWN_NAMES):
        return None
    others = (place for place, name in enumerate(names) if name not in known)
    return [names.index(column) if column in known else next(others) for column in columns]


def _fields(line: str, counts: Collection[int]) -> list[str]:
    """As many as one of `counts` if it can be, or else by the first separator that gives more."""
    for count in sorted(counts, reverse=True):
        if len(fields := _split(line, count)) == count:
            return fields
    return next((more for more in _splits(line) if len(more) > min(counts)), fields)


def _split(line: str, expected: int) -> list[str]:
    """By the first separator that gives the expected number of fields, or else by all of them."""
    for fields in _splits(line):
        if len(fields) == expected:
            return fields
    line = _uncommented(line)
    if expected == 2 and (with_spaces := _TIME_AND_IMAGE.fullmatch(line)):
        return list(with_spaces.groups())
    return re.findall(r"[^\s,;\"']+", line)


def _splits(line: str) -> Iterator[list[str]]:
    """By each separator that it has, the likeliest first."""
    line = _uncommented(line)[:10_000]
    for separator in ";\t ,|":
        if separator in line:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            yield [field for cell in cells if (field := cell.strip(" \t,;'\""))]


def _uncommented(line: str) -> str:
    return _COMMENT.sub("", line).strip()


def _is_title(fields: list[str]) -> bool:
    return (
        not re.match(r"[-+.]?\d", fields[0])
        and _number(fields[-1]) is None
        and not _IMAGE.search(fields[-1])
    )


def _number(field: str) -> float | None:
    if _WINDOWS_NAN.fullmatch(field):
        return math.nan
    try:
        return float(field.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
