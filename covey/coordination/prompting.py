"""How goals, other people's words and pictures are put to a VLM."""

import json

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from covey.core.arrays import Image
from covey.core.goals import Goal, decode_jpeg, thing_asked
from covey.core.text import tidied

_LEAST_SIDE_PX, _SIDE_PX = 256, 512
_LABEL_SHARE = 0.055  # of the longer side


def in_quotes(text: str) -> str:
    """So that what people and other models wrote cannot pass for part of the question."""
    return json.dumps(tidied(text), ensure_ascii=False)


def in_words(goal: Goal, photo_label: str) -> str:
    """A photo's name is left out, since it is for people and may say anything."""
    if goal.photo:
        what = in_quotes(goal.category) if goal.category else "object"
        return f'the very {what} that is in the middle of the picture labelled "{photo_label}"'
    which = "any" if goal.kind == "category" else "the object that fits the description"
    return f"{which} {in_quotes(thing_asked(goal.text))}"


def unpacked(jpeg: bytes | None, label: str) -> list[Image]:
    """One picture, or none if there is none that can be read."""
    try:
        return [labelled(decode_jpeg(jpeg), label)] if jpeg else []
    except (OSError, ValueError, Pillow.DecompressionBombError):
        return []


def labelled(image: Image, label: str, side_px: int | None = None) -> Image:
    """With the label on its corner, since models lose count of pictures."""
    picture = Pillow.fromarray(image)
    side_px = side_px or min(max(*picture.size, _LEAST_SIDE_PX), _SIDE_PX)
    picture = picture.resize([max(each * side_px // max(picture.size), 1) for each in picture.size])
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(_LABEL_SHARE * side_px)
    *_, right, bottom = draw.textbbox((3, 0), label, font)
    draw.rectangle((0, 0, right + 3, bottom + 3), fill="black")
    draw.text((3, 0), label, fill="white", font=font)
    return np.asarray(picture)
