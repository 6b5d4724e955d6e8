"""Tables with remarks under their rows, which fit the terminal. Every cell stays plain text."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

from covey.core.text import shown

_GAP = Text("  ")
_LEAST_WIDTH = 16  # of the last column


class Row(NamedTuple):
    cells: Sequence[Text]
    remarks: Sequence[Text] = ()


def words(text: object, style: str = "") -> Text:
    return Text(shown(text), style)


def whole(text: object) -> Text:
    """It is never broken over lines, so that it can be copied."""
    return Text(shown(text), no_wrap=True)


def print_line(line: Text) -> None:
    Console().print(line, soft_wrap=True)


def print_table(headings: Sequence[str], rows: Sequence[Row], spare: Sequence[str] = ()) -> None:
    """The last column wraps. Empty ones are left out, and so are the `spare`, if room is short."""
    console = Console()
    table = [Row([Text(each, "bold") for each in headings]), *rows]
    widths = {
        column: max(row.cells[column].cell_len for row in table)
        for column in range(len(headings) - 1)
        if any(row.cells[column] for row in rows)
    }

    def margin() -> int:
        return sum(width + len(_GAP) for width in widths.values())

    needed = min(max(row.cells[-1].cell_len for row in table), _LEAST_WIDTH)
    for heading in spare:
        if margin() + needed > console.width:
            widths.pop(headings.index(heading), None)
    for row in table:
        start = Text()
        for column, width in widths.items():
            cell = row.cells[column]
            start += cell + " " * (width - cell.cell_len) + _GAP
        _print_hanging(console, start, row.cells[-1])
        for remark in row.remarks:
            _print_hanging(console, Text("    "), remark)


def _print_hanging(console: Console, start: Text, rest: Text) -> None:
    room = max(console.width - start.cell_len, _LEAST_WIDTH)
    for part in [rest] if rest.no_wrap else rest.wrap(console, room, overflow="fold"):
        line = start + part
        line.rstrip()
        console.print(line, soft_wrap=True)
        start = Text(" " * start.cell_len)
