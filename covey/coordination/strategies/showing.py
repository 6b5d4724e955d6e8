"""Goals and maps as a VLM is shown them."""

from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from covey.coordination.prompting import in_words, unpacked
from covey.core.arrays import Image
from covey.core.geometry import Point2, Pose
from covey.core.goals import Goal
from covey.mapping.blocks import VOXEL_M
from covey.mapping.floor import Cell, FloorGrid

LEGEND = "Floor is white, obstacles are black, and what is unexplored is grey."
FRONTIER_COLOUR, ROBOT_COLOUR = (220, 0, 0), (0, 70, 220)

_SIDE_PX, _MARK_PX, _FONT_PX = 512, 13, 18
_MARGIN_M = 1.0
_UNSEEN = (170, 170, 170)
_COLOURS = {Cell.GLIMPSED: (255, 255, 255), Cell.CLEAR: (255, 255, 255), Cell.BLOCKED: (0, 0, 0)}


def goals_shown(goals: Sequence[Goal]) -> tuple[str, list[Image]]:
    """A line for each, and their photos."""
    by_label = {f"goal {number}": goal for number, goal in enumerate(goals, 1)}
    lines = (f"- {in_words(goal, label)}" for label, goal in by_label.items())
    photos = [photo for label, goal in by_label.items() for photo in unpacked(goal.photo, label)]
    return "\n".join(lines), photos


def top_view(
    floor: FloorGrid, robots: Mapping[str, Pose], frontiers: Mapping[str, Point2]
) -> Image:
    """The map, with y upward. Robots are blue and frontiers red, each with its label."""
    marks = [pose.xy for pose in robots.values()] + list(frontiers.values())
    seen = np.vstack([floor.centres(np.argwhere(floor.cells != Cell.UNSEEN)), marks])
    low, high = seen.min(axis=0), seen.max(axis=0)
    m_per_px = max(((high - low).max() + 2 * _MARGIN_M) / _SIDE_PX, VOXEL_M / 4)
    left_m, top_m = (low + high) / 2 + np.array([-1, 1]) * m_per_px * _SIDE_PX / 2

    def on_page(point: Point2) -> Point2:
        return (point[0] - left_m) / m_per_px, (top_m - point[1]) / m_per_px

    page = Pillow.new("RGB", (_SIDE_PX, _SIDE_PX), _UNSEEN)
    if floor.cells.size:
        palette = np.array([_COLOURS.get(cell, _UNSEEN) for cell in Cell], np.uint8)
        grid = Pillow.fromarray(palette[floor.cells.T[::-1]])
        x, y = on_page((floor.first[0] * VOXEL_M, (floor.first[1] + grid.height) * VOXEL_M))
        width, height = (max(round(side * VOXEL_M / m_per_px), 1) for side in grid.size)
        page.paste(grid.resize((width, height), Pillow.Resampling.BOX), (round(x), round(y)))
    pen = ImageDraw.Draw(page)
    for label, pose in robots.items():
        nose = pose.place((2 * _MARK_PX * m_per_px, 0.0))
        pen.line([on_page(pose.xy), on_page(nose)], ROBOT_COLOUR, 4)
        _mark(pen, on_page(pose.xy), label, ROBOT_COLOUR)
    for label, target in frontiers.items():
        _mark(pen, on_page(target), label, FRONTIER_COLOUR)
    return np.array(page)


def _mark(pen: ImageDraw.ImageDraw, at: Point2, label: str, colour: tuple[int, int, int]) -> None:
    at = round(at[0]), round(at[1])  # or the label would be blurred
    pen.circle(at, _MARK_PX, colour)
    pen.text(at, label, "white", ImageFont.load_default(_FONT_PX), anchor="mm")
