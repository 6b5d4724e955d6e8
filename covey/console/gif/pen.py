"""Drawing at twice the size, so that lines and dots are smooth once the picture is reduced."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont

from covey.console.scene.palette import BACKGROUND, Colour
from covey.core.geometry import Point2
from covey.core.text import shown

FINE = 2
INK: Colour = (236, 240, 246)


def faded(colour: Colour, share: float) -> Colour:
    """With only this share of its strength against the background."""
    red, green, blue = (round(b + (c - b) * share) for c, b in zip(colour, BACKGROUND, strict=True))
    return red, green, blue


class Pen:
    """Places and sizes are in the pixels of the finished picture."""

    def __init__(self, page: Image.Image) -> None:
        self._page = page
        self._draw = ImageDraw.Draw(page)

    def line(self, points: Sequence[Point2], colour: Colour, width: float) -> None:
        self._draw.line(_fine(points), colour, round(width * FINE), joint="curve")

    def polygon(self, points: Sequence[Point2], colour: Colour) -> None:
        self._draw.polygon(_fine(points), colour)

    def dot(self, at: Point2, radius: float, colour: Colour, rim: Colour | None = None) -> None:
        corners = [(at[0] + side, at[1] + side) for side in (-radius, radius)]
        self._draw.ellipse(_fine(corners), colour, rim, 3)

    def badge(self, at: Point2, number: int, colour: Colour) -> None:
        self.dot(at, 10, colour, BACKGROUND)
        self.text(at, str(number), 12, BACKGROUND, bold=True, anchor="mm")

    def card(self, low: Point2, high: Point2, colour: Colour, radius: int = 6) -> None:
        self._draw.rounded_rectangle(_fine([low, high]), radius * FINE, colour)

    def picture(self, image: Image.Image, at: Point2) -> None:
        self._page.paste(image, (round(at[0] * FINE), round(at[1] * FINE)))

    def text(
        self,
        at: Point2,
        words: str,
        size: int,
        colour: Colour = INK,
        *,
        bold: bool = False,
        anchor: str = "lm",
        room: float = 400,
        halo: bool = False,
    ) -> None:
        """One line, cut short if it needs more than `room`."""
        font, words = _font(size, bold), shown(words)[:80]
        while len(words) > 1 and font.getlength(words) > room * FINE:
            words = words[:-2].rstrip() + "…"
        stroke = 2 * FINE if halo else 0
        self._draw.text(
            _fine([at])[0], words, colour, font, anchor, stroke_width=stroke, stroke_fill=BACKGROUND
        )


def _fine(points: Sequence[Point2]) -> list[Point2]:
    return [(x * FINE, y * FINE) for x, y in points]


@cache
def _font(size: int, bold: bool) -> ImageFont.FreeTypeFont:
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf", name), size * FINE)
