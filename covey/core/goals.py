"""Goals, and how one is read from what a user types."""

import io
import re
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
_PHOTO_SUFFIXES = {".bmp", ".gif", ".heic", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
_LONGEST_CATEGORY_WORDS = 3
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

    @property
    def title(self) -> str:
        return self.kind if self.text == self.kind else f'{self.kind} "{self.text}"'


def read_goal(goal_id: str, given: str, folder: Path = Path()) -> Goal:
    """A goal from a category, a description, or the path of a photo relative to `folder`."""
    text = " ".join(given.split())
    if not any(character.isalnum() for character in text):
        raise InputError(
            f"The goal {given!r} has no words. Give a category, a description or a photo's path."
        )
    if len(text) > MAX_TEXT_CHARS:
        raise InputError(
            f"The goal {text[:40]!r}... has {len(text)} characters. Keep it to {MAX_TEXT_CHARS}."
        )
    if _is_path(given.strip(), folder):
        path = folder / Path(given.strip()).expanduser()
        return Goal(goal_id, "photo", path.name, _read_photo(path))
    return Goal(goal_id, kind_of_text(text), text)


def kind_of_text(text: str) -> GoalKind:
    words = re.sub(r"^(a|an|any|the) ", "", text.lower()).split()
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
    if Path(given).suffix.lower() in _PHOTO_SUFFIXES or given.startswith(("/", "./", "../", "~/")):
        return True
    # A bare word stays a category even if a file happens to have its name.
    return bool(re.search(r"[./]", given)) and len(given) < 200 and (folder / given).is_file()


def _read_photo(path: Path) -> bytes:
    try:
        with Pillow.open(path) as opened:
            picture = ImageOps.exif_transpose(opened).convert("RGBA")
    except FileNotFoundError:
        raise InputError(f"The photo {path} does not exist. Check the path.") from None
    except (OSError, ValueError, SyntaxError, Pillow.DecompressionBombError) as error:
        raise InputError(
            f"The photo {path} cannot be read as a picture ({error}). Save it as JPEG or PNG."
        ) from None
    on_white = Pillow.alpha_composite(Pillow.new("RGBA", picture.size, "white"), picture)
    return encode_jpeg(np.array(on_white.convert("RGB")), _PHOTO_SIDE_PX)
