"""Keeping what people typed, and what peers sent, from being taken for anything but text."""

import os
import re
import unicodedata

_CONTROLS = r"\x00-\x1f\x7f-\x9f\u2028\u2029"
_DIRECTION_MARKS = r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
_UNDECODED = r"\ud800-\udfff"  # how Python holds an argument's bytes that are not UTF-8
_RAW_BYTES = re.compile(r"[\udc80-\udcff]+")
_UNSHOWABLE = re.compile(f"[{_CONTROLS}{_DIRECTION_MARKS}{_UNDECODED}]")


def shown(text: object) -> str:
    """One line for a terminal or a log, with whatever could drive either written as its escape."""
    return _UNSHOWABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def quoted(source: str) -> list[str]:
    """A program's lines. The margin keeps them from passing for ours."""
    return [f"  | {line}".rstrip() for line in source.expandtabs().split("\n")]


def decoded(text: str) -> str:
    """With the bytes of an argument or a path that the locale left undecoded taken as UTF-8."""
    text = _RAW_BYTES.sub(lambda raw: os.fsencode(raw[0]).decode(errors="replace"), text)
    return re.sub(f"[{_UNDECODED}]", "\N{REPLACEMENT CHARACTER}", text)


def tidied(text: str) -> str:
    """One line of what was typed or pasted, the same however its accents and spaces were made."""
    text = re.sub(rf"[{_DIRECTION_MARKS}\ufeff\u200b]", "", decoded(text))
    return " ".join(unicodedata.normalize("NFC", _UNSHOWABLE.sub(" ", text)).split())


def file_stem(text: str) -> str:
    """A name that is safe in any folder, on any system. Different texts may give the same one."""
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", text).strip("._-")[:64] or "_"
