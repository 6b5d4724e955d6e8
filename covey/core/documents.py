"""TOML and JSON as people type them. It is on `covey stop`'s way, so it imports little."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from covey.core.errors import InputError
from covey.core.files import MB, read_text

MAX_NESTING = 64

_TEXT = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
_COMMENT = re.compile(rf"({_TEXT})|(?://|#)[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_TEXT})|,(?=\s*[]}}])")
# What a word processor, a web page or another language leaves in a line that does not parse.
_SLIPS = {
    r"[\u2018\u2019\u201c-\u201e]": "Use straight quotes.",
    r"[\xa0\u2000-\u200b\u202f\u3000\ufeff]": "Replace its invisible or no-break space.",
    r"\\": "Part a path's folders with /, since a backslash starts an escape.",
    r"[=:]\s*(True|TRUE|False|FALSE)\b": "Write true and false in lower case.",
    r"[=:]\s*-?\d+,\d": "Write decimals with a point.",
    r"^\s*```": "Remove that line.",
    r"^[\w. ]+=\s*[^\W\d][^\"']*$": "Put text in quotes.",
}


def read_toml(path: Path, what: str) -> dict[str, Any]:
    try:
        return parse_toml(read_text(path, what, MB))
    except ValueError as error:
        raise InputError(f"The {what} {path} is not valid TOML: {error}") from None


def read_json(path: Path, what: str, max_bytes: int = MB, form: str = "") -> Any:
    """`form` shows, after an error, what such a file is like."""
    try:
        return parse_json(read_text(path, what, max_bytes))
    except ValueError as error:
        raise InputError(f"The {what} {path} is not JSON: {error} {form}".strip()) from None


def parse_toml(text: str) -> dict[str, Any]:
    """Raises ValueError, with the cause and the remedy."""
    table: dict[str, Any] = _parsed(tomllib.loads, text)
    return table


def parse_json(text: str) -> Any:
    """It may have comments, and a comma after a last item. Raises as `parse_toml` does."""
    for extra in (_COMMENT, _LAST_COMMA):  # blanked, so that an error keeps its line and column
        text = extra.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)
    return _parsed(lambda plain: json.loads(plain, object_pairs_hook=table_of), text)


def table_of(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A plain dict would silently keep only the last value of a key."""
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key {key!r} is given twice")
        table[key] = value
    return table


def spelt_as(word: str, names: Iterable[str]) -> str:
    """The name that it is, but for letter case and spaces around it. Else the word itself."""
    alike = [name for name in names if name.lower() == word.strip().lower()]
    return alike[0] if len(alike) == 1 else word


def with_keys_as(table: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    known = set(names)
    keys = (key if key in known else spelt_as(key, known) for key in table)
    try:
        return table_of(zip(keys, table.values(), strict=True))
    except ValueError as error:
        raise InputError(f"In one table, {error}, in different letter case. Keep one.") from None


def refuse_newer(path: Path, found: object, newest: int = 1) -> None:
    """`found` is the file's format."""
    if isinstance(found, int) and found > newest:
        raise InputError(
            f"{path} has format {found}, and this covey reads format {newest}. Upgrade covey."
        )


@contextmanager
def errors_in(place: object) -> Iterator[None]:
    """Say where an input error is."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _parsed(parse: Callable[[str], Any], text: str) -> Any:
    too_deep = ValueError(f"it is nested over {MAX_NESTING} deep. Check that it is the right file.")
    try:
        document = parse(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise ValueError(f"{error}. {_remedy(str(error), text)}") from None
    if _is_deeper(document, MAX_NESTING):
        raise too_deep
    return document


def _is_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper(item, levels - 1) for item in items)


def _remedy(error: str, text: str) -> str:
    lines = text.split("\n")
    number = re.search(r"line (\d+)", error)
    line = lines[int(number[1]) - 1] if number else lines[-1] if "end of document" in error else ""
    slips = (remedy for slip, remedy in _SLIPS.items() if re.search(slip, line[:1000]))
    return next(slips, "Correct it there.")
