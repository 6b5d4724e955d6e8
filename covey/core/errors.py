"""The errors that a user is meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class CoveyError(Exception):
    """The job could not be done. The message gives the cause and the remedy. Exit status 1."""


class InputError(CoveyError):
    """A file or option is wrong. The message names it, the cause and the remedy. Exit status 2."""


def suggest(given: str, valid: Iterable[str]) -> str:
    """The remedy for an unknown name: the nearest valid one, or else all of them."""
    names = sorted(valid)
    if close := get_close_matches(given.lower(), names, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(names)}."
