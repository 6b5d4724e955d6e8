"""One line of a table: the ways to split it into cells, and what a cell holds."""

import csv
import math
import re
from collections.abc import Iterator

# Programs built on Windows print values that are not finite as -1.#INF, 1.#QNAN or -nan(ind).
_WINDOWS_NAN = re.compile(r"[-+]?(1\.#[a-z]+\d*|nan\(\w*\))", re.IGNORECASE)
_COMMENT = re.compile(r"(^|[\s,;])(#|//|%\s).*")
# The path may have spaces, unless one follows a timestamp or the name of an image.
_TIME_AND_IMAGE = re.compile(
    r"(\d+[.,]\d+|\d+)\s+(?![\d\s]*[.,]\d+\s)((?:(?!\.png |\.jpe?g ).)+\.(?:png|jpe?g))",
    re.IGNORECASE,
)
_DECIMAL_COMMA = re.compile(r"\s*\d+,\d+[\s;]")
_LONGEST_LINE = 10_000


def splits(line: str, width: int = 0) -> Iterator[list[str]]:
    """Each way to split a line, the likeliest first.

    Tabs also align columns, so they enclose empty cells only if that makes `width` cells.
    """
    line = line[:_LONGEST_LINE]
    text = _COMMENT.sub("", line)
    # A comma with no space after it may be a decimal one.
    for separator in ";\t|, " if ", " in text else ";\t| ,":
        if separator not in text.strip():
            continue
        cells = _cells(text, separator)
        is_padding = separator == " " or (separator == "\t" and len(cells) != width)
        yield [cell for cell in cells if cell] if is_padding else cells
        if separator.isspace() and (spaced_path := _TIME_AND_IMAGE.fullmatch(text.strip())):
            yield list(spaced_path.groups())
    if text != line:  # what looked like a comment may be in a cell, as in "lap #2"
        yield from (cells for each in ";\t," if len(cells := _cells(line, each)) == width)
    mixed = r"\s*;\s*|\s+" if _DECIMAL_COMMA.match(text) else r"\s*[,;]\s*|\s+"
    yield [cell.strip("'\"") for cell in re.split(mixed, text.strip())]


def words(line: str) -> list[str]:
    """What stands between separators of any kind, up to a comment."""
    return re.findall(r"[^\s,;|\"']+", _COMMENT.sub("", line))


def number_in(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan if _WINDOWS_NAN.fullmatch(cell) else None


def is_number(cell: str) -> bool:
    return number_in(cell) is not None


def is_image(cell: str) -> bool:
    return cell.lower().endswith((".png", ".jpg", ".jpeg"))


def _cells(text: str, separator: str) -> list[str]:
    cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    return [cell.strip(" \t,;'\"") for cell in cells]
