"""Colours for a dark background."""

import colorsys

Colour = tuple[int, int, int]

BACKGROUND: Colour = (11, 14, 20)
OVERLAP: Colour = (196, 202, 214)  # what several robots have mapped
FOUND: Colour = (74, 222, 128)
DOUBTFUL: Colour = (250, 204, 21)
REJECTED: Colour = (248, 113, 113)
QUIET: Colour = (148, 163, 184)

_FIRST: tuple[Colour, ...] = ((66, 158, 255), (255, 152, 48), (38, 208, 178), (226, 110, 240))
_GOLDEN_TURN = 0.382  # which keeps hues apart, however many there are


class Palette:
    """A robot keeps the colour that it is first given."""

    def __init__(self) -> None:
        self._given: dict[str, Colour] = {}

    def of(self, robot: str) -> Colour:
        return self._given.setdefault(robot, _nth(len(self._given)))


def _nth(number: int) -> Colour:
    if number < len(_FIRST):
        return _FIRST[number]
    hue = (0.2 + (number - len(_FIRST)) * _GOLDEN_TURN) % 1
    red, green, blue = colorsys.hsv_to_rgb(hue, 0.6, 255)
    return round(red), round(green), round(blue)
