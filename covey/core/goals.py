"""Goals, photos of them, and their plain words. `language.given` reads what a user types."""

import io
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image as Pillow

from covey.core.arrays import Image
from covey.core.photos import is_picture, prepare_photo, read_photo
from covey.core.text import shown, tidied

GoalKind = Literal["category", "photo", "description", "place"]

MAX_TEXT_CHARS = 500
_PHOTO_SUFFIX = re.compile(
    r"\.(jpe?g|jpe|jfif|mpo|a?png|webp|avif|hei[cf]|hif|gif|tiff?|bmp|p[bgnp]m|jp2|tga"
    r"|jxl|dng|cr[23]|nef|arw|psd|svg|pdf|mov|mp4)$",  # so that these get an error, not a search
    re.IGNORECASE,
)
_PLAINLY_A_PATH = re.compile(r"(\.{0,2}|~)/|[A-Za-z]:\\|[\w.~-]+(/[\w.-]*)+$")
_LONGEST_CATEGORY_WORDS = 3
_REQUEST = re.compile(
    r"^((please|can you|could you) )*"
    r"((find|locate|show)( me)? |(look|search) for |(go|drive|head|navigate|take me)( over)? to "
    r"|where(?: is| are|'s) )?((a|an|any|my|some|the) )?|,? please$"
)
# One of these before or after a noun singles out an instance, where a bare noun takes any.
_QUALIFIER = re.compile(
    r"(beige|black|blue|brown|cream|gold|gr[ae]y|green|orange|pink|purple|red|silver|white|yellow"
    r"|dark|light(?! (bulb|switch))|striped|chrome|fabric|glass|leather|metal|plastic|steel|wicker"
    r"|wood|wooden|big|large|long|low|round|small|square|tall|above|behind|beside|between|by|in"
    r"|near|next|on|under|with|without|that|which) ."
)


@dataclass(frozen=True)
class Goal:
    """Something to find. A photo goal's `text` only names it to people; `photo` is a JPEG."""

    id: str
    kind: GoalKind
    text: str
    photo: bytes | None = field(default=None, repr=False)
    category: str | None = None  # of a photo's or a description's thing, if the user says
    command: bytes | None = field(default=None, repr=False)  # what was understood of the text

    @property
    def title(self) -> str:
        return self.kind if self.text == self.kind else f'{self.kind} "{shown(self.text)}"'


def photo_goal(goal_id: str, photo: Path | bytes, name: str | None = None) -> Goal:
    """From a file or its content. People know it by `name`, or else by the file's."""
    if isinstance(photo, Path):
        name, jpeg = name or photo.name, read_photo(photo)
    else:
        jpeg = prepare_photo(photo, name or "that was given")
    return Goal(goal_id, "photo", tidied(name or "")[:MAX_TEXT_CHARS] or "photo", jpeg)


def photo_path(given: str, folder: Path = Path()) -> Path | None:
    """The file that is meant, which need not exist, or None if these are words."""
    given = given.strip()
    path = folder / os.path.expanduser(given.replace("\0", ""))  # noqa: PTH111 (Path's can raise)
    # A bare word stays a category if a file that is no picture happens to have its name.
    if os.path.isfile(path) and (re.search(r"[./]", given) or is_picture(path)):  # noqa: PTH113
        return path
    looks_like_one = _PHOTO_SUFFIX.search(given) or _PLAINLY_A_PATH.match(given)
    return path if looks_like_one and len(given) <= MAX_TEXT_CHARS else None


def thing_asked(text: str) -> str:
    """The words that name the thing, in lower case: "red mug" of "Please find my red mug!"."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return _REQUEST.sub("", " ".join(printable.lower().split()).strip(" .?!'\"“”"))


def kind_of_text(text: str) -> GoalKind:
    """For the goals that benchmarks draw, which carry no command."""
    words = thing_asked(text).split()
    qualified = any(_QUALIFIER.match(" ".join(words[start:])) for start in range(len(words)))
    return "description" if qualified or len(words) > _LONGEST_CATEGORY_WORDS else "category"


def encode_jpeg(image: Image, longest_side_px: int) -> bytes:
    picture = Pillow.fromarray(image)
    picture.thumbnail((longest_side_px, longest_side_px))
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=90)
    return encoded.getvalue()


def decode_jpeg(encoded: bytes) -> Image:
    return np.array(Pillow.open(io.BytesIO(encoded), formats=["JPEG"]).convert("RGB"))
