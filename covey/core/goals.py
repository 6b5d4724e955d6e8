"""Goals, and how one is read from what a user types."""

import io
import os
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps

from covey.core.arrays import Image
from covey.core.errors import InputError

GoalKind = Literal["category", "photo", "description"]

MAX_TEXT_CHARS = 500
_PHOTO_SIDE_PX = 512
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

    @property
    def title(self) -> str:
        return self.kind if self.text == self.kind else f'{self.kind} "{self.text}"'


def read_goal(goal_id: str, given: str, folder: Path = Path()) -> Goal:
    """A goal from a category, a description, or the path of a photo relative to `folder`."""
    text = " ".join(unicodedata.normalize("NFC", given).split())
    if not any(character.isalnum() for character in text):
        raise InputError(
            f"The goal {given!r} has no words. Give a category, a description or a photo's path."
        )
    if len(text) > MAX_TEXT_CHARS:
        raise InputError(
            f"The goal {text[:40]!r}... has {len(text)} characters. Keep it to {MAX_TEXT_CHARS}."
        )
    if _is_path(given.strip(), folder):
        path = folder / os.path.expanduser(given.strip())  # noqa: PTH111 (Path's can raise)
        return Goal(goal_id, "photo", path.name, _read_photo(path))
    return Goal(goal_id, kind_of_text(text), text)


def thing_asked(text: str) -> str:
    """The words that name the thing, in lower case: "red mug" of "Please find my red mug!"."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return _REQUEST.sub("", " ".join(printable.lower().split()).strip(" .?!'\"“”"))


def kind_of_text(text: str) -> GoalKind:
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


def _is_path(given: str, folder: Path) -> bool:
    if Path(given).suffix.lower() in {".heic", *Pillow.registered_extensions()}:
        return True
    if given.startswith(("/", "./", "../", "~/")) or ("/" in given and " " not in given):
        return True
    # A bare word stays a category even if a file happens to have its name.
    return bool(re.search(r"[./]", given)) and len(given) < 200 and (folder / given).is_file()


def _read_photo(path: Path) -> bytes:
    try:
        with Pillow.open(path) as opened:
            upright = ImageOps.exif_transpose(opened)
            if upright.mode.startswith("I"):  # 16-bit grey, which converting would clip to white
                upright = Pillow.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            picture = upright.convert("RGBA")
    except FileNotFoundError:
        raise InputError(f"The photo {path} does not exist. Check the path.") from None
    except (OSError, ValueError, SyntaxError, Pillow.DecompressionBombError) as error:
        raise InputError(
            f"The photo {path} cannot be read as a picture ({error}). Save it as JPEG or PNG."
        ) from None
    on_white = Pillow.alpha_composite(Pillow.new("RGBA", picture.size, "white"), picture)
    return encode_jpeg(np.array(on_white.convert("RGB")), _PHOTO_SIDE_PX)
